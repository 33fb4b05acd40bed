// Lists what a C-style header of the toolkit declares. Both branches of each #if are read.
import { Lexer } from '../../language/syntax/lexer.js';
import { plainText } from './doxygen.js';
import type { CodeSymbol } from './symbol.js';

interface Block {
  kind: 'open' | 'record' | 'enum' | 'skipped';
  symbol?: CodeSymbol;
}

// Device intrinsics end in a macro in place of a semicolon.
const separators = new Set(['{', '}', ';', ',', '__DEF_IF_HOST']);

const decorations = new RegExp(
  [
    /\b(?:__attribute__|__align__|__builtin_align__|__[A-Z_\d]*DEPRECATED\w*|__WSB_\w+)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)/,
    /\b(?:extern|__cdecl|_A?CRTIMP|static|inline|__inline__|__forceinline__|__host__|__device__|__\w+_builtin__)\b/,
    /\b(?:__[A-Z][A-Z_\d]*|[A-Z]+API|QUALIFIERS)\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

function tidy(declaration: string): string {
  return declaration
    .replace(/\b__dv\s*\(([^()]*)\)/g, '= $1')
    .replace(decorations, '')
    .replace(/\s+/g, ' ')
    .replace(/\( | \)| ,/g, (spaced) => spaced.trim())
    .trim();
}

export function readHeader(text: string): CodeSymbol[] {
  const symbols: CodeSymbol[] = [];
  const blocks: Block[] = [];
  let pending = '';
  let comment: string | undefined;
  let offset = 0;
  /** The last symbol added, which a trailing comment describes. */
  let latest: CodeSymbol | undefined;
  /** The struct or enum that has just ended, which a typedef may be about to name. */
  let closed: CodeSymbol | undefined;

  const add = (symbol: CodeSymbol | undefined, into: CodeSymbol[] = symbols) => {
    const own = comment;
    if (symbol) into.push(Object.assign(symbol, own && { describe: () => plainText(own) }));
    [latest, pending, comment] = [symbol, '', undefined];
  };
  const endItem = (block: Block | undefined) => {
    const declaration = tidy(pending);
    if (block?.kind === 'enum') {
      add(enumerator(declaration), block.symbol?.members);
      if (latest) symbols.push(latest);
    } else if (block?.kind === 'record') {
      for (const member of membersIn(declaration)) add(member, block.symbol?.members);
      pending = '';
    } else {
      add(closed ? alias(declaration, closed) : declared(declaration));
    }
    closed = undefined;
  };

  const lexer = new Lexer(text);
  for (let kind; (kind = lexer.next());) {
    const mark = lexer.token;
    if (kind !== 'comment' && kind !== 'directive' && !separators.has(mark)) continue;
    const block = blocks.at(-1);
    pending += text.slice(offset, lexer.start);
    offset = lexer.end;
    if (block?.kind === 'skipped') {
      if (mark === '{') blocks.push(block);
      if (mark === '}') blocks.pop();
      pending = '';
    } else if (mark.startsWith('/**<')) {
      if (block?.kind === 'enum' && pending.trim()) endItem(block);
      if (latest) latest.describe = () => plainText(mark);
    } else if (mark.startsWith('/**')) {
      comment = /^\/\*{3}|\\(defgroup|addtogroup)|@\}/.test(mark) ? undefined : mark;
    } else if (kind === 'directive') {
      const symbol = macro(mark);
      if (symbol) symbols.push(symbol);
    } else if (mark === '{') {
      const opened = blockOf(tidy(pending), block);
      blocks.push(opened);
      if (opened.kind === 'open') pending = '';
      else add(opened.symbol, block?.kind === 'record' ? [] : symbols);
    } else if (mark === '}') {
      if (block?.kind === 'enum') endItem(block);
      closed = blocks.pop()?.symbol;
      pending = '';
    } else if (mark === ',' && block?.kind !== 'enum') {
      pending += mark;
    } else if (kind !== 'comment') {
      endItem(block);
    }
  }
  return symbols.filter(({ name }) => name !== '');
}

function blockOf(head: string, outer: Block | undefined): Block {
  if (/^("C(\+\+)?"|namespace \w+)$/.test(head)) return { kind: 'open' };
  const [, key, name = ''] = /^(?:typedef )?(struct|union|enum)\b ?(\w*)$/.exec(head) ?? [];
  if (!key) return { kind: 'skipped', symbol: outer?.kind === 'record' ? undefined : declared(head) };
  return {
    kind: key === 'enum' ? 'enum' : 'record',
    symbol: { name, kind: 'type', declarations: [`${key} ${name}`], members: [] },
  };
}

function declared(declaration: string): CodeSymbol | undefined {
  const [, target, alias] = /^typedef ([^()]+?) ?\b(\w+)$/.exec(declaration) ?? [];
  if (alias) return { name: alias, kind: 'type', declarations: [declaration], type: target };
  const [, type, name] = /^(?:template ?<[^()]*> ?)?(?!typedef)([\w *&]+?) ?\b(\w+) ?\(.*\)$/.exec(declaration) ?? [];
  return name && name !== 'operator' ? { name, kind: 'function', declarations: [declaration], type } : undefined;
}

/** The name after `typedef struct { … }`. */
function alias(declaration: string, record: CodeSymbol): CodeSymbol | undefined {
  if (!/^\w+$/.test(declaration) || declaration === record.name) return undefined;
  return { ...record, name: declaration, declarations: [`typedef ${record.declarations[0]?.trim()} ${declaration}`] };
}

function enumerator(declaration: string): CodeSymbol | undefined {
  const name = /^\w+/.exec(declaration)?.[0];
  return name ? { name, kind: 'constant', declarations: [declaration] } : undefined;
}

function membersIn(declaration: string): CodeSymbol[] {
  const [, type, names = ''] = /^([\w *]+?) ?\b(\w+(?:\[\w*\])*(?:, ?\w+)*)$/.exec(declaration) ?? [];
  if (!type) return [];
  return names.split(/, ?/).map((declarator) => {
    const name = declarator.replace(/\[.*/, '');
    return {
      name,
      kind: 'member',
      declarations: [`${type} ${declarator}`],
      type: type + declarator.slice(name.length),
    };
  });
}

/** Reads a `#define`, if it is part of the API, such as cudaStreamNonBlocking or cublasSgemm. */
function macro(directive: string): CodeSymbol | undefined {
  const [, name, value = '', comment] =
    /^\s*#\s*define\s+(cu[a-z]+[A-Z]\w*)\s+(.*?)\s*(\/\*\*<[^]*\*\/)?\s*$/.exec(directive) ?? [];
  if (!name) return undefined;
  return {
    name,
    kind: 'macro',
    declarations: [`#define ${name} ${value}`],
    describe: comment ? () => plainText(comment) : undefined,
  };
}
