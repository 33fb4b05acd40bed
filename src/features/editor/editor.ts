// Completion and Shift-Tab. Neither runs a compiler, so both answer at once, also while a cell runs.
import type { Scope } from '../../language/scope/scope.js';
import { includesIn } from '../../language/syntax/includes.js';
import { isIdentifier } from '../../language/syntax/names.js';
import { textAt, tokenize, type Token } from '../../language/syntax/tokens.js';
import type { MagicInfo } from '../../session/magic-info.js';
import type { Bundle } from '../../render/bundle.js';
import type { Completions } from '../../session/evaluator.js';
import { builtIns } from './built-ins.js';
import { Declarations } from './declarations.js';
import { byName, Lookup, openingOf } from './lookup.js';
import { completeMagic, inspectMagic } from './magic-help.js';
import { notebookSymbols } from './notebook-symbols.js';
import type { CodeSymbol } from './symbol.js';
import { ToolkitIndex } from './toolkit-index.js';

export interface EditorSource {
  scope(): Scope;
  magics: readonly MagicInfo[];
  includeDirs: readonly string[];
  /** A variable's present value as text, where it can be had without running any of the user's code. */
  valueOf(name: string): Promise<string | undefined>;
}

const builtInTable = byName(builtIns);
const maxOverloads = 8;
const maxBriefLines = 30;

export class Editor {
  private readonly toolkit: ToolkitIndex;

  constructor(private readonly notebook: EditorSource) {
    this.toolkit = new ToolkitIndex(notebook.includeDirs);
  }

  async complete(code: string, cursor: number): Promise<Completions> {
    const forMagic = completeMagic(code, cursor, this.notebook.magics);
    if (forMagic) return forMagic;
    const start = wordStart(code, cursor);
    const prefix = code.slice(start, cursor);
    if (/^\d/.test(prefix) || isInCommentOrString(code, start)) return { start, end: cursor, matches: [] };

    const { lookup, tokens, index } = await this.contextAt(code, start, cursor);
    const members = lookup.membersAt(tokens, index - 1);
    // With nothing typed, the toolkit's thousands of names would bury the user's own.
    const ranked =
      members?.map((symbol) => [symbol, 0] as const) ?? [...lookup.all()].filter(([, rank]) => prefix || rank < 2);
    const matches = ranked
      .filter(([{ name }]) => name.startsWith(prefix))
      .sort(([a, aRank], [b, bRank]) => aRank - bRank || (a.name < b.name ? -1 : 1))
      .map(([{ name, kind, declarations }]) => ({
        text: name,
        type: kind,
        signature: declarations[0]?.split('\n')[0],
      }));
    return { start, end: cursor, matches };
  }

  async inspect(code: string, cursor: number, detail: 0 | 1): Promise<Bundle | undefined> {
    const forMagic = inspectMagic(code, cursor, this.notebook.magics);
    if (forMagic) return { 'text/plain': forMagic };
    const { lookup, tokens, index, own } = await this.contextAt(code, wordStart(code, cursor));
    const isOnName = tokens[index]?.kind === 'name';
    const candidates = [
      ...(isOnName && (tokens[index]?.start ?? Infinity) <= cursor ? [index] : []),
      calleeOf(tokens, index),
    ];
    const symbol = candidates
      .map((at) => lookup.symbolAt(tokens, at))
      .find((found) => found?.declarations.length || found?.describe);
    if (!symbol) return undefined;

    const value = own.has(symbol) ? undefined : await this.valueOf(symbol, lookup);
    return { 'text/plain': explain(symbol, value, detail) };
  }

  private valueOf(symbol: CodeSymbol, lookup: Lookup): Promise<string | undefined> | undefined {
    return symbol.kind === 'variable' && lookup.find(symbol.name) === symbol
      ? this.notebook.valueOf(symbol.name)
      : undefined;
  }

  /** The symbols visible at `start`, and the index of the token there. A word typed up to `typedTo` is ignored. */
  private async contextAt(code: string, start: number, typedTo = start) {
    const scope = this.notebook.scope();
    const blanked = code.replace(/^[ \t]*[%!].*/gm, (line, offset: number) =>
      offset + line.length < start ? ' '.repeat(line.length) : line,
    );
    // With a token at the very end, a bracket that was never closed cannot be taken for one that was.
    const cell = new Declarations(
      `${blanked.slice(0, start)}${' '.repeat(typedTo - start)}${blanked.slice(typedTo)}\n@`,
      scope.kindOf,
    );
    const { tokens } = cell;
    const index = tokens.findLastIndex((token) => token.start < start) + 1;

    const macros = [...code.matchAll(/^[ \t]*#[ \t]*define[ \t]+(\w+).*/gm)].map(([line, name = '']): CodeSymbol => ({
      name,
      kind: 'macro',
      declarations: [line.trim()],
    }));
    // A variable that has run is known better by its real type, and has a value.
    const fresh = cell.outermost().filter(({ name, kind }) => kind !== 'variable' || !scope.state.variables.has(name));
    const locals = cell.localsAt(Math.min(tokens.length, index + 1));
    const included = [...scope.state.headers.map(({ name }) => name), ...includesIn(code).map(({ header }) => header)];
    const toolkit = await this.toolkit.including(included.map((name) => name.slice(1, -1)));
    const defined = byName([...notebookSymbols(scope), ...macros, ...fresh]);
    const opened = [...scope.state.entries.map(({ definition }) => definition), cell].flatMap(openedNamespaces);
    const used = byName(opened.flatMap((name) => (defined.get(name) ?? builtInTable.get(name))?.members ?? []));
    return {
      lookup: new Lookup([byName(locals), defined, builtInTable, used, toolkit]),
      tokens,
      index,
      own: new Set([...locals, ...fresh]),
    };
  }
}

function openedNamespaces({ tokens }: { tokens: readonly Token[] }): string[] {
  return tokens.flatMap(({ text }, i) =>
    text === 'using' && textAt(tokens, i + 1) === 'namespace' ? [textAt(tokens, i + 2)] : [],
  );
}

function wordStart(code: string, cursor: number): number {
  let start = cursor;
  while (start > 0 && /[\p{ID_Continue}$]/u.test(code.charAt(start - 1))) start--;
  return start;
}

function isInCommentOrString(code: string, offset: number): boolean {
  const tokens = tokenize(`${code.slice(0, offset)}x`);
  const lineStart = code.lastIndexOf('\n', offset) + 1;
  const last = tokens.at(-1);
  if (last?.kind === 'directive') return /^#\s*include/.test(last.text);
  return (
    last?.kind !== 'name' || last.end <= offset || tokens.some(({ text, start }) => text === '"' && start >= lineStart)
  );
}

/** The name of the function or kernel whose arguments hold the token at `index`; -1 if there is none. */
function calleeOf(tokens: readonly Token[], index: number): number {
  const open = openingOf(tokens, index);
  const launch = tokens.findLastIndex(({ text }, i) => i < index && ['<<<', ';', '{', '}'].includes(text));
  const isInCall = textAt(tokens, open) === '(' && (open < launch || isIdentifier(tokens[open - 1]));
  let name = textAt(tokens, launch) === '<<<' && !isInCall ? launch - 1 : textAt(tokens, open) === '(' ? open - 1 : -1;
  if (textAt(tokens, name) === '>') name = tokens.findLastIndex(({ text }, i) => i < name && text === '<') - 1;
  return name;
}

function explain(symbol: CodeSymbol, value: string | undefined, detail: 0 | 1): string {
  const { name, declarations } = symbol;
  const shown = detail ? declarations : declarations.slice(0, maxOverloads);
  const more = shown.length < declarations.length ? [`… and ${declarations.length - shown.length} more`] : [];
  const head = [...shown, ...more].join('\n') || name;
  const paragraphs = (symbol.describe?.() ?? '').split('\n\n');
  // A tooltip is small: it has room for the summary, the start of the description and the parameters.
  const brief = paragraphs.filter((text, i) => i < 2 || /^(- \w+:|Returns|Deprecated)/.test(text));
  const lines = head.split('\n');
  const cutHead = detail || lines.length <= maxBriefLines ? head : [...lines.slice(0, maxBriefLines), '…'].join('\n');
  return [value === undefined ? cutHead : `${cutHead} = ${value}`, ...(detail ? paragraphs : brief)]
    .filter(Boolean)
    .join('\n\n');
}
