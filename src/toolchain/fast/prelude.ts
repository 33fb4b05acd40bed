// A unit's prelude is the run of system headers at its top. Preludes are prepared once and shared by many units.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Include, includesIn } from '../../language/syntax/includes.js';
import { Lexer } from '../../language/syntax/lexer.js';
import { userFolders } from '../flags.js';
import type { Unit } from '../types.js';

export interface Prelude {
  /** Its `#include` lines, and the directives for macros that affect the headers. */
  lines: string[];
  /** The `-D` and `-U` flags that affect the headers. */
  macroFlags: string[];
  /** The unit's text, with the lines that the prelude replaces left blank. */
  body: string;
  /** Macros that the unit sets before a header, and that the prelude is made without. */
  omittedMacros: string[];
}

interface Directive {
  start: number;
  end: number;
  /** The directive without its line continuations. */
  text: string;
  header?: string;
  macro?: string;
}

const names = (list: string) => list.split(/\s+/);

/** Headers so small, or so surely included by cuda_runtime.h, that they are not worth preparing. */
const cheapHeaders = new Set(
  names(`cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring ctime assert.h float.h limits.h math.h stddef.h
    stdint.h stdio.h stdlib.h string.h time.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h unistd.h
    sys/time.h cerrno cfenv cinttypes csignal cstdarg`),
);
/** Standard headers. Every fragment gets this set or the large one, whichever of them it asked for. */
const smallSet =
  names(`algorithm array cassert cctype cfloat climits cmath cstddef cstdint cstdio cstdlib cstring ctime exception
  functional initializer_list limits new numeric tuple type_traits typeinfo unordered_map utility vector`);
/** Headers that both sets include indirectly. */
const implied = names(`assert.h ctype.h float.h limits.h math.h stddef.h stdint.h stdio.h stdlib.h string.h time.h
  cuda_runtime.h cuda_runtime_api.h`);
const largeSet = [
  ...smallSet,
  ...names(`chrono deque fstream iomanip iostream iterator list map memory optional queue random set sstream stack stdexcept
    string string_view unordered_set`),
];
export const fragmentHeaders = ['icuda.h', 'icuda/cell.h'];

export function isCheapHeader(header: string): boolean {
  return cheapHeaders.has(header) || [...fragmentHeaders, 'initializer_list'].includes(header);
}

/** Whether a macro's name shows that it is meant for a header. Others are checked against the prepared headers. */
export function isForHeaders(macro: string): boolean {
  return /^(_|NDEBUG$|(THRUST|CUB|CCCL|CUDA|LIBCUDACXX)_)/.test(macro);
}

function leadingDirectives(unit: Unit): Directive[] {
  const lexer = new Lexer(unit.text);
  const found: Directive[] = [];
  for (let kind; (kind = lexer.next()) === 'directive' || kind === 'comment';) {
    if (kind === 'comment') continue;
    const { start, end } = lexer;
    const text = lexer.token.replace(/\\\r?\n/g, '');
    const [include] = includesIn(text);
    const macro = /^#\s*(?:define\s+|undef\s+|pragma (?:push|pop)_macro\(")(\w+)/.exec(text)?.[1];
    if (include && isSystemHeader(include, unit)) {
      found.push({ start, end, text: `#include <${include.name}>`, header: include.name });
    } else if (macro) found.push({ start, end, text, macro });
    else if (!/^#line \d/.test(text)) break;
  }
  return found;
}

function isSystemHeader({ header, name, isWellFormed }: Include, { flags, cwd }: Unit): boolean {
  const folders = userFolders(flags).slice(header.startsWith('"') ? 0 : 1);
  return isWellFormed && /^[\w./+-]+$/.test(name) && !folders.some((folder) => existsSync(resolve(cwd, folder, name)));
}

interface Choices {
  /** The preludes that can serve the unit, best first. */
  usable: Prelude[];
  /** The one worth preparing for a unit that may never be edited. */
  wanted: Prelude;
}

export function choosePreludes(
  unit: Unit,
  macroFlags: readonly string[],
  affectsHeaders: (macro: string) => boolean,
): Choices {
  const directives = leadingDirectives(unit);
  const flagName = (flag: string) => /^-[DU](\w*)/.exec(flag)?.[1] ?? '';
  const make = (covered: readonly Directive[], lines: string[]): Prelude => {
    const end = covered.at(-1)?.end ?? 0;
    const earlier = [...directives.flatMap((it) => (it.end < end && it.macro) || []), ...macroFlags.map(flagName)];
    return {
      lines,
      macroFlags: macroFlags.filter((flag) => affectsHeaders(flagName(flag))),
      body: blankOut(unit.text, covered),
      omittedMacros: earlier.filter((macro) => !affectsHeaders(macro)),
    };
  };

  const relevant = directives.filter(({ macro }) => macro === undefined || affectsHeaders(macro));
  const prefixes = (list: readonly Directive[]) => [
    ...list.map((_, index) => list.slice(0, list.length - index)).filter((prefix) => prefix.at(-1)?.header),
    [],
  ];
  // A macro that is pushed within a prelude could not be popped after it, so the pop goes along.
  const closed = (prefix: Directive[]) => {
    const pops = relevant.filter(({ start }) => start > (prefix.at(-1)?.start ?? Infinity));
    const count = pops.findIndex(({ text }) => !text.includes('pop_macro'));
    return [...prefix, ...pops.slice(0, count < 0 ? undefined : count)];
  };
  const isWorthPreparing = (prefix: readonly Directive[]) =>
    !cheapHeaders.has(prefix.findLast(({ header }) => header)?.header ?? '');
  const texts = (list: readonly Directive[]) => list.map(({ text }) => text);

  if (!unit.anyStandardHeader) {
    const options = prefixes(relevant).map(closed);
    const usable = options.map((prefix) => make(prefix, texts(prefix)));
    return { usable, wanted: usable[options.findIndex(isWorthPreparing)] ?? make([], []) };
  }

  const firstMacro = relevant.findIndex(({ macro }) => macro);
  const isIn = (set: readonly string[]) => (it: Directive, index: number) =>
    (firstMacro < 0 || index < firstMacro) && [...fragmentHeaders, ...implied, ...set].includes(it.header ?? '');
  const withSet = (set: readonly string[], prefix: readonly Directive[]) => {
    const own = fragmentHeaders.filter((name) => relevant.some(({ header }) => header === name));
    const covered = [...relevant.filter(isIn(set)), ...prefix].sort((a, b) => a.start - b.start);
    return make(covered, [...[...own, ...set].map((header) => `#include <${header}>`), ...texts(prefix)]);
  };
  const needsLarge = relevant.filter(isIn(largeSet)).length > relevant.filter(isIn(smallSet)).length;
  const set = needsLarge ? largeSet : smallSet;
  const options = prefixes(relevant.filter((it, index) => !isIn(set)(it, index))).map(closed);
  const usable = [
    ...options.map((prefix) => withSet(set, prefix)),
    ...(needsLarge ? [withSet(smallSet, [])] : []),
    make([], []),
  ];
  return { usable, wanted: usable[options.findIndex(isWorthPreparing)] ?? make([], []) };
}

function blankOut(text: string, ranges: readonly Directive[]): string {
  let result = '';
  let offset = 0;
  for (const { start, end } of ranges) {
    result += text.slice(offset, start) + text.slice(start, end).replace(/[^\n]/g, '');
    offset = end;
  }
  return result + text.slice(offset);
}
