// Reads the names that a piece of the user's C++ declares. The code may be unfinished.
import { afterGroup, findOutside, inside, splitList, step } from '../../language/syntax/brackets.js';
import { DeclarationParser, type Declaration, type Declarator } from '../../language/syntax/declaration.js';
import { looksLikeType } from '../../language/syntax/keywords.js';
import { isIdentifier, type NameTable } from '../../language/syntax/names.js';
import type { RecordHead, Specifiers } from '../../language/syntax/specifiers.js';
import { textAt, tokenize, type Range, type Token } from '../../language/syntax/tokens.js';
import { namespaceSymbol, type CodeSymbol } from './symbol.js';

/** The comment lines that end just before `offset`. */
export function commentBefore(text: string, offset: number): string {
  const above = text.slice(Math.max(0, offset - 4000), offset).replace(/\n?[ \t]*$/, '');
  const lines = above.split('\n');
  const first = above.endsWith('*/')
    ? lines.findLastIndex((line) => line.includes('/*'))
    : lines.findLastIndex((line) => !/^\s*\/\//.test(line)) + 1;
  if (!/^\s*\/[/*]/.test(lines[first] ?? '')) return '';
  const bare = lines.slice(first).map((line) => line.replace(/\s*\*\/$/, '').replace(/^\s*(\/\/+|\/?\*+) ?/, ''));
  return bare.join('\n').trim();
}

export class Declarations {
  readonly tokens: readonly Token[];
  private readonly parser: DeclarationParser;

  constructor(
    private readonly text: string,
    private readonly kindOf: NameTable,
    span = { start: 0, end: text.length },
  ) {
    this.tokens = tokenize(text, span.start, span.end).filter((token) => token.kind !== 'directive');
    this.parser = new DeclarationParser(this.tokens, kindOf);
  }

  /** The symbols declared directly in this range, not in nested blocks. */
  outermost({ from, to }: Range = { from: 0, to: this.tokens.length }, inClass = false): CodeSymbol[] {
    const symbols: CodeSymbol[] = [];
    for (let i = from; i < to;) {
      const [word, name, next] = [0, 1, 2].map((ahead) => textAt(this.tokens, i + ahead));
      const declaration = this.parser.parse({ from: i, to }, inClass);
      let end = findOutside(this.tokens, { from: i, to }, ';', '{');
      if (inClass && name === ':') {
        end = i + 1;
      } else if (word === 'namespace' && name && next === '{') {
        symbols.push(namespaceSymbol(name, this.outermost(inside(this.tokens, i + 2))));
      } else if (word === 'using' && name && next === '=') {
        const type = this.source({ from: i + 3, to: end });
        symbols.push({ name, kind: 'type', declarations: [`using ${name} = ${type}`], type });
      } else if (declaration) {
        symbols.push(...this.symbolsOf(declaration, inClass));
        i = Math.max(declaration.to, i + 1);
        continue;
      }
      i = step(this.tokens, end);
    }
    return symbols;
  }

  /** The parameters and locals that are in scope at the token `index`, innermost last. */
  localsAt(index: number): CodeSymbol[] {
    const symbols: CodeSymbol[] = [];
    for (let i = 0; i < index; i++) {
      const word = textAt(this.tokens, i);
      if (word !== '{' && word !== '(') continue;
      const end = afterGroup(this.tokens, i);
      const isOpen = end > index || textAt(this.tokens, end - 1) !== (word === '{' ? '}' : ')');
      if (word === '(' && (isOpen || this.statementEnd(end) >= index)) {
        symbols.push(...this.inParentheses({ from: i + 1, to: isOpen ? index : end - 1 }));
      } else if (word === '{' && isOpen) {
        symbols.push(...this.outermost({ from: i + 1, to: index }));
      } else {
        i = end - 1;
      }
    }
    return symbols;
  }

  /** The index of the `;` or `}` that ends the statement around `from`; past the end if nothing does yet. */
  private statementEnd(from: number): number {
    const after = step(this.tokens, findOutside(this.tokens, { from, to: this.tokens.length }, ';', '{'));
    return /^[;}]$/.test(textAt(this.tokens, after - 1)) ? after - 1 : this.tokens.length;
  }

  private inParentheses(range: Range): CodeSymbol[] {
    const first = { from: range.from, to: findOutside(this.tokens, range, ';') };
    return splitList(this.tokens, first).flatMap((part) => {
      const { specifiers, declarator } = this.parser.parameter(part);
      const { typeName, keywords, end } = specifiers;
      // `f(a * b)` declares nothing.
      const name = typeName?.name ?? '';
      const isType = keywords.size > 0 || this.kindOf(name) === 'type' || looksLikeType(name) || /^[A-Z]/.test(name);
      const isDeclaration = isType || typeName?.arguments || isIdentifier(this.tokens[end]);
      return specifiers.hasType && isDeclaration ? this.declared(part.from, specifiers, declarator, false) : [];
    });
  }

  private symbolsOf({ from, specifiers, declarators }: Declaration, inClass: boolean): CodeSymbol[] {
    const { record } = specifiers;
    const members = record?.body && this.membersOf(record, record.body);
    const named = declarators.flatMap((declarator) => this.declared(from, specifiers, declarator, inClass));
    if (!record || !members) return named;

    const loose = record.key === 'enum' ? !record.isScopedEnum : !record.name && named.length === 0;
    const declarations = [this.source({ from, to: (record.body?.to ?? from) + 1 })];
    const own: CodeSymbol[] = record.name
      ? [{ name: record.name.name, kind: 'type', declarations, members, describe: this.describer(from) }, ...named]
      : named.map((symbol) => ({ ...symbol, members }));
    return [...own, ...(loose ? members : [])];
  }

  private membersOf({ key, name }: RecordHead, body: Range): CodeSymbol[] {
    if (key !== 'enum') {
      return this.outermost(body, true).filter((member) => /^\w+$/.test(member.name) && member.name !== name?.name);
    }
    return splitList(this.tokens, body).map((part) => ({
      name: textAt(this.tokens, part.from),
      kind: 'constant',
      declarations: [this.source(part)],
    }));
  }

  private declared(from: number, specifiers: Specifiers, declarator: Declarator, inClass: boolean): CodeSymbol[] {
    const { keywords, record, start, end } = specifiers;
    const { parameters, initializer } = declarator;
    const base = record?.body ? (record.name?.name ?? record.key) : this.source({ from: start, to: end });
    const isConstant = keywords.has('constexpr') || (keywords.has('const') && !declarator.isPointer);
    const to = initializer && !isConstant ? initializer.from : declarator.to;
    const gap = /^[*&]/.test(textAt(this.tokens, declarator.from)) && this.tokens[declarator.from]?.glued ? '' : ' ';
    const head = record?.body ? base : this.source({ from, to: end });

    return declarator.names.map((index) => {
      const bounds = '[]'.repeat(declarator.bounds.length);
      const isRangeFor = textAt(this.tokens, index + 1) === ':';
      const valueEnd = isRangeFor
        ? findOutside(this.tokens, { from: index, to: this.tokens.length }, ')')
        : initializer?.to;
      return {
        name: textAt(this.tokens, index),
        kind: keywords.has('typedef') ? 'type' : parameters ? 'function' : inClass ? 'member' : 'variable',
        declarations: [(head + gap + this.source({ from: declarator.from, to })).trim()],
        type: base + this.source({ from: declarator.from, to: index }) + bounds,
        deducedFrom: keywords.has('auto') && valueEnd ? { tokens: this.tokens, end: valueEnd, isRangeFor } : undefined,
        describe: this.describer(from),
      };
    });
  }

  private describer(index: number): () => string {
    return () => commentBefore(this.text, this.tokens[index]?.start ?? 0);
  }

  private source({ from, to }: Range): string {
    const last = this.tokens[Math.min(to, this.tokens.length) - 1];
    return from < to ? this.text.slice(this.tokens[from]?.start, last?.end) : '';
  }
}
