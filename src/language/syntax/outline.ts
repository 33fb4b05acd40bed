// Finds the names that a piece of code uses and does not declare. When in doubt a name counts as mentioned: that costs
// a little build time, where the opposite would cost a compile error.
import { afterGroup, closes, findOutside, inside, splitList } from './brackets.js';
import type { Declaration, DeclarationParser } from './declaration.js';
import { isIdentifier } from './names.js';
import { statementEnd } from './statement.js';
import { textAt, type Range, type Token } from './tokens.js';

export interface Mention {
  name: string;
  index: number;
  /** What comes before `::`: a name, or the empty string for the global namespace or a template. */
  qualifier?: string;
}

export interface Outline {
  mentions: Mention[];
  /** The outermost function bodies, with their braces. */
  bodies: Range[];
  /** The declarations of statics that host code can change, in functions and in classes. */
  statics: { declaration: Declaration; inFunction: boolean }[];
  deviceStatics: string[];
  lambdas: Range[];
}

export function outline(parser: DeclarationParser, range: Range): Outline {
  return new Outliner(parser, range).run();
}

class Outliner {
  private readonly tokens: readonly Token[];
  private readonly result: Outline = { mentions: [], bodies: [], statics: [], deviceStatics: [], lambdas: [] };
  private readonly bound = new Map<string, Range[]>();
  /** Tokens that name what is being declared. */
  private readonly declaring = new Set<number>();
  private readonly classBodies = new Set<number>();
  private readonly deviceCode: (Range & { alsoOnHost: boolean })[] = [];

  constructor(
    private readonly parser: DeclarationParser,
    private readonly range: Range,
  ) {
    this.tokens = parser.tokens;
  }

  run(): Outline {
    const { tokens, range } = this;
    const blocks: Range[] = [];
    for (let i = range.from; i < range.to; i++) {
      while ((blocks.at(-1)?.to ?? Infinity) <= i) blocks.pop();
      const [before, text] = [textAt(tokens, i - 1), textAt(tokens, i)];
      if (i === range.from || ['{', '}', ';'].includes(before) || this.followsAccessLabel(i)) {
        const block = blocks.at(-1);
        const declaration = this.parser.parse(
          { from: i, to: (block ?? range).to },
          this.classBodies.has(block?.from ?? -1),
        );
        if (declaration && (declaration.isTerminated || !block)) this.declare(declaration, block);
      }
      if (text === '{') blocks.push(inside(tokens, i));
      else if (text === '(' && /^(for|if|while|switch|catch)$/.test(before)) this.controlVariable(i);
      else if (text === '[' && this.startsLambda(i)) this.lambda(i);
      else if (isIdentifier(tokens[i])) this.mention(i);
    }
    return this.result;
  }

  private followsAccessLabel(index: number): boolean {
    return (
      textAt(this.tokens, index - 1) === ':' && /^(public|private|protected)$/.test(textAt(this.tokens, index - 2))
    );
  }

  private mention(index: number): void {
    const [before, name] = [textAt(this.tokens, index - 1), textAt(this.tokens, index)];
    if (this.declaring.has(index) || before === '.' || (before === '->' && !this.isReturnArrow(index - 1))) return;
    if (before === '::') {
      const qualifier = isIdentifier(this.tokens[index - 2]) ? textAt(this.tokens, index - 2) : '';
      this.result.mentions.push({ name, index, qualifier });
    } else if (!this.bound.get(name)?.some(({ from, to }) => from <= index && index < to)) {
      this.result.mentions.push({ name, index });
    }
  }

  /** `f()->x` and `auto f() -> T` look alike, so both count. */
  private isReturnArrow(index: number): boolean {
    return /^([)\]]|const|noexcept|mutable|__device__|__host__)$/.test(textAt(this.tokens, index - 1));
  }

  private bind(indices: readonly number[], scope: Range | undefined): void {
    for (const index of indices) {
      this.declaring.add(index);
      const name = textAt(this.tokens, index);
      if (scope) this.bound.set(name, [...(this.bound.get(name) ?? []).filter(({ to }) => to > index), scope]);
    }
  }

  private declare(declaration: Declaration, block: Range | undefined): void {
    const { specifiers, declarators, body } = declaration;
    const { keywords, record } = specifiers;
    for (const header of specifiers.templates) this.parameters(header, declaration.to);
    if (record?.body) this.classBodies.add(record.body.from);
    if (record?.body && record.name) this.declaring.add(record.name.index);

    for (const { names, parameters, from, to } of declarators) {
      const isLocal = block && !parameters && !keywords.has('extern');
      this.bind(names, isLocal ? { from, to: block.to } : undefined);
      if (parameters) this.parameters(parameters, body === undefined ? to : declaration.to);
    }
    const inFunction = this.result.bodies.some(({ to }) => declaration.from < to);
    if (body !== undefined) {
      if (!inFunction) this.result.bodies.push({ from: body, to: afterGroup(this.tokens, body) });
      if (keywords.has('__global__') || keywords.has('__device__'))
        this.deviceCode.push({ ...declaration, alsoOnHost: keywords.has('__host__') });
    }

    const [first] = declarators;
    // Only a const member that is initialised in its class, without `inline`, is sure to be known when compiling.
    const isConstMember = keywords.has('const') && !inFunction && first?.initializer && !keywords.has('inline');
    const isConstant = keywords.has('constexpr') || isConstMember;
    const isStatic = ['static', 'thread_local', '__device__'].some((word) => keywords.has(word));
    if (!block || !isStatic || !first || first.parameters || isConstant || keywords.has('extern')) return;
    const device = this.deviceCode.findLast(({ to }) => declaration.from < to);
    if (device) this.result.deviceStatics.push(...declarators.flatMap(({ id }) => id?.name ?? []));
    if (!device || device.alsoOnHost) this.result.statics.push({ declaration, inFunction });
  }

  private parameters(list: Range, scopeEnd: number): void {
    for (const part of splitList(this.tokens, list)) {
      const isTypeParameter = /^(class|typename)$/.test(textAt(this.tokens, part.from));
      const last = findOutside(this.tokens, part, '=') - 1;
      const names = isTypeParameter ? [last] : this.parser.parameter(part).declarator.names;
      this.bind(names, { from: names[0] ?? part.to, to: scopeEnd });
    }
  }

  private controlVariable(open: number): void {
    const within = inside(this.tokens, open);
    const to = statementEnd(this.tokens, within.to + 1, this.range.to);
    const keyword = textAt(this.tokens, open - 1);
    if (keyword === 'catch') return this.parameters(within, to);

    const declaration = this.parser.parse(within);
    const colon = findOutside(this.tokens, within, ':', ';');
    if (declaration?.declarators[0]?.initializer || declaration?.isTerminated) {
      for (const { names, from } of declaration.declarators) this.bind(names, { from, to });
    } else if (keyword === 'for' && textAt(this.tokens, colon) === ':') {
      this.bind(this.parser.parameter({ from: within.from, to: colon }).declarator.names, { from: within.to, to });
    }
  }

  private startsLambda(index: number): boolean {
    const before = index > this.range.from ? this.tokens[index - 1] : undefined;
    if (textAt(this.tokens, index + 1) === '[' || this.declaring.has(index + 1)) return false;
    if (before?.kind === 'punctuation' && (closes(before.text) || /^(\[|>|\*)$/.test(before.text))) return false;
    return before === undefined || before.kind === 'punctuation' || before.text === 'return';
  }

  private lambda(open: number): void {
    const rest = { from: afterGroup(this.tokens, open), to: this.range.to };
    const body = findOutside(this.tokens, rest, '{', ';');
    if (textAt(this.tokens, body) !== '{') return;
    this.result.lambdas.push({ from: open, to: afterGroup(this.tokens, body) });
    const list = findOutside(this.tokens, { from: rest.from, to: body }, '(');
    if (list < body) this.parameters(inside(this.tokens, list), afterGroup(this.tokens, body));
    if (findOutside(this.tokens, rest, '__device__') < body)
      this.deviceCode.push({ ...inside(this.tokens, body), alsoOnHost: false });
  }
}
