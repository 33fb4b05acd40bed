// What a name means at one place in a cell, and what members an expression there has.
import { closes, opens } from '../../language/syntax/brackets.js';
import { isIdentifier } from '../../language/syntax/names.js';
import { textAt, type Token } from '../../language/syntax/tokens.js';
import { containerMembers } from './built-ins.js';
import type { CodeSymbol } from './symbol.js';

/** What is known of an expression's type. */
type TypeInfo = Pick<CodeSymbol, 'type' | 'members'>;

/** The most aliases and `auto`s to follow, since unfinished code can make them circular. */
const maxHops = 8;

/** The index of the bracket that opens the one at `close`, or that is still open there. */
export function openingOf(tokens: readonly Token[], close: number): number {
  let depth = 1;
  for (let i = close - 1; i >= 0; i--) {
    if (closes(textAt(tokens, i))) depth++;
    if (opens(textAt(tokens, i)) && --depth === 0) return i;
  }
  return -1;
}

/** Indexes symbols by name. A later one hides an earlier one, but overloads and the parts of a namespace are merged. */
export function byName(symbols: Iterable<CodeSymbol>): Map<string, CodeSymbol> {
  const table = new Map<string, CodeSymbol>();
  for (const symbol of symbols) {
    const known = table.get(symbol.name);
    const adds = known?.kind === symbol.kind && (symbol.kind === 'function' || symbol.kind === 'namespace');
    if (!adds) {
      table.set(symbol.name, symbol);
      continue;
    }
    const declarations = [...new Set([...known.declarations, ...symbol.declarations])];
    const members = symbol.members && [...(known.members ?? []), ...symbol.members];
    table.set(symbol.name, {
      ...symbol,
      declarations,
      members,
      describe: () => symbol.describe?.() || known.describe?.() || '',
    });
  }
  return table;
}

/** A type's unqualified name: `vector` for `const std::vector<float>&`. */
function bareName(type: string): string {
  const words = type.replace(/<.*|\[.*/s, '').match(/\w+/g) ?? [];
  return words.findLast((word) => !/^(const|volatile|__restrict(__)?)$/.test(word)) ?? '';
}

function templateArguments(type: string): string[] {
  const found = [''];
  let depth = 0;
  for (const character of /<(.*)>/s.exec(type)?.[1] ?? '') {
    if (character === ',' && depth === 0) found.push('');
    else found[found.length - 1] += character;
    depth += Number(character === '<') - Number(character === '>');
  }
  return found;
}

export class Lookup {
  /** `tables` are searched in order. */
  constructor(private readonly tables: readonly ReadonlyMap<string, CodeSymbol>[]) {}

  /** Every visible symbol, with the index of the table that holds it. */
  *all(): Generator<[symbol: CodeSymbol, table: number]> {
    for (const [rank, table] of this.tables.entries()) {
      for (const symbol of table.values()) if (this.find(symbol.name) === symbol) yield [symbol, rank];
    }
  }

  find(name: string): CodeSymbol | undefined {
    return this.tables.find((table) => table.has(name))?.get(name);
  }

  /** The members that may follow the `.`, `->` or `::` at `index`. Undefined if no such token is there. */
  membersAt(tokens: readonly Token[], index: number, hops = 0): CodeSymbol[] | undefined {
    const operator = textAt(tokens, index);
    if (operator !== '.' && operator !== '->' && !(operator === '::' && isIdentifier(tokens[index - 1])))
      return undefined;
    const owner = this.typeBefore(tokens, index, hops);
    const members = this.membersOf(operator === '->' ? this.element(owner) : owner);
    return [...byName(members).values()];
  }

  /** Resolves the name at `index`, as a member if it follows `.`, `->` or `::`. */
  symbolAt(tokens: readonly Token[], index: number, hops = 0): CodeSymbol | undefined {
    const name = textAt(tokens, index);
    const members = this.membersAt(tokens, index - 1, hops);
    return members ? members.find((member) => member.name === name) : this.find(name);
  }

  /** The type of the chain of names, calls and subscripts that ends before the token `end`. */
  private typeBefore(tokens: readonly Token[], end: number, hops: number): TypeInfo {
    const last = textAt(tokens, end - 1);
    const open = last === ']' || last === ')' || last === '}' ? openingOf(tokens, end - 1) : -1;
    if (hops > maxHops * 4) return {};
    if (last === ']') return this.element(this.typeBefore(tokens, open, hops + 1));
    if (last === ')' && !isIdentifier(tokens[open - 1])) {
      const inner = this.typeBefore(tokens, end - 1, hops + 1);
      return textAt(tokens, open + 1) === '*' ? this.element(inner) : inner;
    }
    if (open > 0 && /^(at|front|back)$/.test(textAt(tokens, open - 1)) && textAt(tokens, open - 2) === '.') {
      return this.element(this.typeBefore(tokens, open - 2, hops + 1));
    }

    const symbol = this.symbolAt(tokens, (open > 0 ? open : end) - 1, hops + 1);
    if (!symbol?.deducedFrom) return symbol ?? {};
    const value = this.typeBefore(symbol.deducedFrom.tokens, symbol.deducedFrom.end, hops + 1);
    return symbol.deducedFrom.isRangeFor ? this.element(value) : value;
  }

  /** The type with its aliases followed. */
  private resolved(info: TypeInfo): TypeInfo {
    let current = info;
    for (let hop = 0; hop < maxHops && !current.members && current.type && !/[*\]][^>]*$/.test(current.type); hop++) {
      const owner = /(\w+)::\w+[^:<]*$/.exec(current.type.replace(/<.*/s, ''))?.[1];
      const name = bareName(current.type);
      const named = owner ? this.find(owner)?.members?.find((member) => member.name === name) : this.find(name);
      if (named?.kind !== 'type') break;
      current = named;
    }
    return current;
  }

  private element(info: TypeInfo): TypeInfo {
    const { type = '', members } = this.resolved(info);
    const stripped = type.replace(/(\*[^*>[\]]*|\[\d*\])$/, '');
    if (stripped !== type) return { type: stripped, members };
    return { type: templateArguments(type)[bareName(type).endsWith('map') ? 1 : 0]?.trim() };
  }

  private membersOf(info: TypeInfo): readonly CodeSymbol[] {
    const { type = '', members } = this.resolved(info);
    return members ?? (/[*\]][^>]*$/.test(type) ? [] : containerMembers.get(bareName(type))) ?? [];
  }
}
