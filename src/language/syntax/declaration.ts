// Parses the outline of one declaration. It is no full C++ grammar: it need only be right about code that compiles.
import { afterGroup, closes, findOutside, findOutsideAngles, inside, splitList, step } from './brackets.js';
import { functionSpecifiers, looksLikeConstant, looksLikeType, qualifiers } from './keywords.js';
import { isIdentifier, parseQualifiedName, type NameTable, type QualifiedName } from './names.js';
import { parseSpecifiers, skipAttributes, type Specifiers } from './specifiers.js';
import { textAt, type Range, type Token } from './tokens.js';

export interface Declarator extends Range {
  id?: QualifiedName;
  /** The index of each name that it declares: several for a structured binding. */
  names: number[];
  isPointer: boolean;
  isReference: boolean;
  /** The tokens inside each pair of square brackets. */
  bounds: Range[];
  /** Present if it declares a function. */
  parameters?: Range;
  /** The initialiser, with its `=` or brackets. */
  initializer?: Range;
}

export interface Declaration extends Range {
  specifiers: Specifiers;
  declarators: Declarator[];
  /** For a function definition, the index of its opening brace. */
  body?: number;
  /** Where a function's head ends: at its body, `try` or member initialisers. */
  headEnd?: number;
  /** False if the tokens ran out before a semicolon. */
  isTerminated: boolean;
}

const pointerOperators = ['*', '&', '&&'];

export class DeclarationParser {
  constructor(
    readonly tokens: readonly Token[],
    private readonly kindOf: NameTable,
  ) {}

  private text(index: number): string {
    return textAt(this.tokens, index);
  }

  private isValue = (name: string): boolean => ['variable', 'constant'].includes(this.kindOf(name) ?? '');

  /** Parses the declaration at the start of the range. Undefined if a statement starts there instead. */
  parse({ from, to }: Range, inClass = false): Declaration | undefined {
    const specifiers = parseSpecifiers(this.tokens, from);
    const { typeName, keywords, record } = specifiers;
    let i = specifiers.end;
    if (typeName && this.text(i) === '(' && this.isConstructor(typeName, inClass)) {
      i = specifiers.end = typeName.index;
      specifiers.hasType = false;
    } else if (typeName && !keywords.size && !typeName.qualifiers.length && !inClass) {
      const kind = this.kindOf(typeName.name);
      if (kind && kind !== 'type' && !isIdentifier(this.tokens[i])) return undefined;
    }

    const declaration: Declaration = { from, to: i + 1, specifiers, declarators: [], isTerminated: true };
    if (record && (i >= to || this.text(i) === ';'))
      return { ...declaration, to: Math.min(i + 1, to), isTerminated: i < to };
    for (;;) {
      const declarator = this.declarator({ from: i, to }, specifiers, inClass);
      if (!declarator.names.length && !(inClass && this.text(i) === ':')) return undefined;
      if (!specifiers.hasType && !this.needsNoType(declarator, inClass)) return undefined;
      declaration.declarators.push(declarator);
      i = declarator.to;
      if (i >= to) return { ...declaration, to, isTerminated: false };
      if (this.text(i) === ';') return { ...declaration, to: i + 1 };
      if (this.text(i) !== ',') return declarator.parameters ? this.withBody(declaration, i) : undefined;
      i++;
    }
  }

  /** A parameter, or the declaration in a range-for: a type and one declarator, perhaps without a name. */
  parameter(range: Range): { specifiers: Specifiers; declarator: Declarator } {
    const specifiers = parseSpecifiers(this.tokens, range.from);
    return { specifiers, declarator: this.declarator({ from: specifiers.end, to: range.to }, specifiers, true) };
  }

  private isConstructor({ name, end }: QualifiedName, inClass: boolean): boolean {
    if (inClass) return !pointerOperators.includes(this.text(end + 1));
    return name === 'main' && this.text(afterGroup(this.tokens, end)) === '{';
  }

  private needsNoType({ id, parameters, to }: Declarator, inClass: boolean): boolean {
    return Boolean(id && parameters && (inClass || this.text(to) !== ';' || this.text(to - 1) === 'default'));
  }

  private withBody(declaration: Declaration, headEnd: number): Declaration | undefined {
    let i = this.text(headEnd) === 'try' ? headEnd + 1 : headEnd;
    if (this.text(i) === ':') {
      // In `: a{1}, b{2} {`, only the body's brace follows a closing bracket.
      do i = step(this.tokens, i);
      while (i < this.tokens.length && !(this.text(i) === '{' && /^([)}]|\.\.\.)$/.test(this.text(i - 1))));
    }
    if (this.text(i) !== '{') return undefined;
    let to = afterGroup(this.tokens, i);
    while (this.text(headEnd) === 'try' && this.text(to) === 'catch') to = step(this.tokens, step(this.tokens, to + 1));
    return { ...declaration, to, headEnd, body: i };
  }

  private declarator({ from, to }: Range, specifiers: Specifiers, inClass: boolean): Declarator {
    const result: Declarator = { from, to, names: [], isPointer: false, isReference: false, bounds: [] };
    let i = this.core(from, result, (open) => inClass || this.takesParameters(open, specifiers, result));
    if (result.parameters) {
      i = findOutsideAngles(this.tokens, { from: i, to }, ['{', ';', ',', ':', '=', 'try']);
      if (this.text(i) === '=') i += 2;
    } else if (i < to && ['=', '(', '{'].includes(this.text(i))) {
      const end = this.text(i) === '=' ? this.initializerEnd({ from: i, to }) : afterGroup(this.tokens, i);
      result.initializer = { from: i, to: end };
      i = end;
    } else if (inClass && this.text(i) === ':') {
      i = findOutside(this.tokens, { from: i, to }, ',', ';');
    }
    return { ...result, to: Math.min(i, to) };
  }

  private initializerEnd(range: Range): number {
    const end = findOutsideAngles(this.tokens, range, [',', ';'], this.isValue);
    // `a = x < y, b = z > w` holds no template arguments: those never hold an assignment.
    const assignment = findOutside(this.tokens, { from: range.from + 1, to: end }, '=');
    return assignment < end ? Math.min(end, findOutside(this.tokens, range, ',')) : end;
  }

  /** Reads pointer operators, the name and its suffixes into `result`, and returns the index past them. */
  private core(from: number, result: Declarator, takesParameters: (open: number) => boolean): number {
    let i = this.skipPointerOperators(from, result);
    const nested = this.text(i) === '(' && this.isNestedDeclarator(i);
    if (nested) {
      this.core(i + 1, result, () => true);
      i = afterGroup(this.tokens, i);
    } else if (
      this.text(i) === '[' &&
      isIdentifier(this.tokens[i + 1]) &&
      /^(auto|const|&&?)$/.test(this.text(i - 1))
    ) {
      result.names = splitList(this.tokens, inside(this.tokens, i)).map((part) => part.from);
      return afterGroup(this.tokens, i);
    } else {
      result.id = parseQualifiedName(this.tokens, i);
      if (result.id) result.names = [result.id.index];
      i = result.id?.end ?? i;
    }

    for (i = skipAttributes(this.tokens, i); ; i = skipAttributes(this.tokens, afterGroup(this.tokens, i))) {
      if (this.text(i) === '[') result.bounds.push(inside(this.tokens, i));
      else if (this.text(i) !== '(') return nested && this.text(i) === 'noexcept' ? i + 1 : i;
      else if (nested) continue;
      else if (!result.bounds.length && !result.parameters && takesParameters(i))
        result.parameters = inside(this.tokens, i);
      else return i;
    }
  }

  private skipPointerOperators(from: number, result: Declarator): number {
    for (let i = from; ; i++) {
      i = skipAttributes(this.tokens, i);
      const memberOf = parseQualifiedName(this.tokens, i)?.end ?? i;
      if (memberOf > i && this.text(memberOf) === '::') i = memberOf + 1;
      const text = this.text(i);
      if (!pointerOperators.includes(text) && !qualifiers.has(text) && text !== '...') return i;
      result.isPointer ||= text === '*';
      result.isReference ||= text.startsWith('&');
    }
  }

  /** Tells `int (*f)(int)` and `float (&row)[4]` from the call `f(*p)`. */
  private isNestedDeclarator(open: number): boolean {
    const first = parseQualifiedName(this.tokens, open + 1)?.end ?? open + 1;
    const operator = this.text(first) === '::' ? first + 1 : open + 1;
    return pointerOperators.includes(this.text(operator)) && /^[([]$/.test(this.text(afterGroup(this.tokens, open)));
  }

  /** Whether `T name(…)` declares a function rather than a variable. */
  private takesParameters(open: number, { keywords, hasType }: Specifiers, { id, isPointer }: Declarator): boolean {
    const after = this.text(afterGroup(this.tokens, open));
    if (after && after !== ';' && after !== ',' && !closes(after)) return true;
    if (!hasType || id?.name.startsWith('operator ') || (keywords.has('void') && !isPointer)) return true;
    if ([...keywords.keys()].some((word) => functionSpecifiers.has(word) || /^(template|typedef)$/.test(word)))
      return true;
    return splitList(this.tokens, inside(this.tokens, open)).every((part) => this.isParameter(part));
  }

  private isParameter(range: Range): boolean {
    if (this.text(range.from) === '...') return true;
    const { specifiers, declarator } = this.parameter(range);
    const { typeName, keywords, hasType } = specifiers;
    const isCall = declarator.parameters ?? this.text(declarator.initializer?.from ?? -1) === '{';
    if (!hasType || declarator.to < range.to || isCall) return false;
    if (!typeName || keywords.size) return true;

    const kind = typeName.qualifiers[0] === 'std' ? undefined : this.kindOf(typeName.name);
    if (kind) return kind === 'type';
    if (looksLikeType(typeName.name) || typeName.arguments || isIdentifier(this.tokens[typeName.end])) return true;
    // An unknown name alone is more often a header's constant than its type.
    if (looksLikeConstant(typeName.name) || this.isValue(declarator.id?.name ?? '')) return false;
    return declarator.isPointer || declarator.isReference;
  }
}
