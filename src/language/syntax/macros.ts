// Expands the notebook's own macros, only in order to see what a piece of code is and what it names.
// nvcc is always given the text as written.
import { closes, opens } from './brackets.js';
import { SourceError, type CellSource, type Span, wholeOf } from './cell.js';
import { tokenize, type Token } from './tokens.js';

export interface Macro {
  name: string;
  /** Absent for an object-like macro. A variadic parameter is last. */
  parameters?: readonly string[];
  variadic: boolean;
  body: readonly Token[];
  /** The whole `#define`. */
  span: Span;
  /** Defined under `#ifndef` of its own name, as a default or an include guard. */
  isDefault: boolean;
  /** Defined by a flag or a header, so that a unit need not define it. */
  isExternal?: boolean;
}

export type Macros = ReadonlyMap<string, Macro>;

export type MacroChanges = ReadonlyMap<string, Macro | undefined>;

export interface Directive {
  name: string;
  operands: Token[];
  span: Span;
}

export function parseDirective(cell: CellSource, token: Token): Directive {
  const [name, ...operands] = tokenize(cell.text, token.start + 1, token.end);
  return { name: name?.text ?? '', operands, span: { cell, start: token.start, end: token.end } };
}

export function parseMacro({ operands, span }: Directive, isDefault = false): Macro {
  const [name, ...rest] = operands;
  if (name?.kind !== 'name') throw new SourceError('#define needs a name', span);
  const macro = { name: name.text, span, isDefault };
  if (rest[0]?.text !== '(' || rest[0].start !== name.end) return { ...macro, variadic: false, body: rest };

  const close = rest.findIndex((token) => token.text === ')');
  const list = rest.slice(1, close);
  const variadic = list.at(-1)?.text === '...';
  const parameters = list.filter((token) => token.kind === 'name').map((token) => token.text);
  if (variadic && list.at(-2)?.kind !== 'name') parameters.push('__VA_ARGS__');
  return { ...macro, parameters, variadic, body: rest.slice(close + 1) };
}

export function directivesOf({ cell, start, end }: Span): Directive[] {
  return tokenize(cell.text, start, end).flatMap((token) =>
    token.kind === 'directive' ? parseDirective(cell, token) : [],
  );
}

/** The macros that these `#define` lines make, outside the notebook. */
export function externalMacros(lines: readonly string[]): Macros {
  const macros = lines.flatMap((text) => directivesOf(wholeOf({ file: 'icuda', text })).map((one) => parseMacro(one)));
  return new Map(macros.map((macro) => [macro.name, { ...macro, isExternal: true }]));
}

/** A macro's definition without its whitespace, for comparing. */
export const macroText = (macro: Macro | undefined) =>
  macro && [macro.parameters?.join(), ...macro.body.map(({ text }) => text)].join(' ');

/** `macros` after these changes, in which undefined removes one. */
export function withChanges(macros: Macros, changes: MacroChanges): Macros {
  const all = [...new Map([...macros, ...changes])];
  return new Map(all.filter((pair): pair is [string, Macro] => pair[1] !== undefined));
}

const maxExpandedTokens = 500_000;
const maxDepth = 200;

export class Expander {
  private produced = 0;

  /** `onUse` is called with each macro that is expanded, and the offset of the use that led to it. */
  constructor(
    private readonly cell: CellSource,
    private readonly lookUp: (name: string) => Macro | undefined,
    private readonly onUse: (macro: Macro, offset: number) => void = () => {},
  ) {}

  expand(tokens: readonly Token[], hidden: readonly string[] = [], depth = 0): Token[] {
    const output: Token[] = [];
    for (let i = 0; i < tokens.length;) i = this.expandAt(tokens, i, output, hidden, depth);
    return output;
  }

  /** Appends what the token at `index` stands for, and returns the index of the next one to read. */
  expandAt(
    tokens: readonly Token[],
    index: number,
    output: Token[],
    hidden: readonly string[] = [],
    depth = 0,
  ): number {
    const token = tokens[index];
    if (!token) return index + 1;
    const macro = token.kind === 'name' && !hidden.includes(token.text) ? this.lookUp(token.text) : undefined;
    const call = macro?.parameters ? readArguments(tokens, index + 1, macro) : { values: [], next: index + 1 };
    if (!macro || !call) {
      // A function-like macro without arguments still counts as used: another macro may call it.
      if (macro) this.onUse(macro, token.start);
      output.push(token);
      return index + 1;
    }

    this.onUse(macro, token.start);
    const at = { start: token.start, end: tokens[call.next - 1]?.end ?? token.end, fromMacro: true };
    const expanded = (value: readonly Token[]) => this.expand(value, hidden, depth + 1);
    const replaced = substitute(macro, call.values, expanded).map((part) => ({ ...part, ...at }));
    this.produced += replaced.length + 1;
    if (this.produced > maxExpandedTokens || depth > maxDepth) {
      throw new SourceError(`the macro ${macro.name} expands to too much code`, { cell: this.cell, start: at.start });
    }
    for (const part of this.expand(replaced, [...hidden, macro.name], depth + 1)) output.push(part);
    return call.next;
  }
}

function readArguments(tokens: readonly Token[], open: number, { parameters = [], variadic }: Macro) {
  if (tokens[open]?.text !== '(') return undefined;
  const values: Token[][] = [[]];
  let depth = 0;
  for (let i = open + 1, token = tokens[i]; token; token = tokens[++i]) {
    if (token.text === ')' && depth === 0) return { values, next: i + 1 };
    if (token.text === ',' && depth === 0 && !(variadic && values.length === parameters.length)) values.push([]);
    else if (token.kind !== 'directive') values.at(-1)?.push(token);
    depth += Number(token.text === '(') - Number(token.text === ')');
  }
  return undefined;
}

function substitute(macro: Macro, values: Token[][], expanded: (value: readonly Token[]) => Token[]): Token[] {
  const output: Token[] = [];
  macro.body.forEach((token, i) => {
    const [before, after] = [macro.body[i - 1]?.text, macro.body[i + 1]?.text];
    if (token.text === '##' || (token.text === '#' && macro.parameters)) return;
    const position = macro.parameters?.indexOf(token.text) ?? -1;
    const value = position < 0 ? [token] : (values[position] ?? []);
    if (before === '#') return void output.push({ ...token, kind: 'literal', text: stringized(value) });

    const parts = position < 0 || before === '##' || after === '##' ? [...value] : expanded(value);
    const left = output.at(-1);
    if (before === '##' && left && left.text !== ',' && !opens(left.text) && !closes(left.text)) {
      output[output.length - 1] = { ...left, text: left.text + (parts.shift()?.text ?? '') };
    }
    output.push(...parts);
  });
  return output;
}

function stringized(tokens: readonly Token[]): string {
  return JSON.stringify(tokens.map(({ text, glued }, i) => (glued || i === 0 ? text : ` ${text}`)).join(''));
}

/** These macros together with all that their bodies name. */
export function withNested(macros: Iterable<Macro>, lookUp: (name: string) => Macro | undefined): Map<string, Macro> {
  const all = new Map([...macros].map((macro) => [macro.name, macro]));
  for (const macro of all.values()) {
    for (const { text } of macro.body) {
      const nested = all.has(text) || macro.parameters?.includes(text) ? undefined : lookUp(text);
      if (nested) all.set(text, nested);
    }
  }
  return all;
}
