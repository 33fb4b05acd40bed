// Puts what nvcc said into the notebook's terms: cells and lines, never generated code.
import { Failure, type Place, type SourceLine } from '../base/failure.js';
import type { Plan } from '../language/emit/unit.js';
import type { Scope } from '../language/scope/scope.js';
import { type CellSource, lineOf, type SourceError } from '../language/syntax/cell.js';
import type { Bundle } from '../render/bundle.js';
import { renderNote } from '../render/note.js';
import { counted } from '../render/units.js';
import type { CompilerMessage } from '../toolchain/types.js';
import { caretIn, excerptOf } from './compile-excerpt.js';
import { hintFor, typingHint } from './compile-hints.js';

export interface Explaining {
  source: CellSource;
  count: number;
  scope: Scope;
  plan?: Plan;
  locate(lines: readonly SourceLine[]): Place | undefined;
  countOf(file: string): number | undefined;
}

const maxErrors = 5;
const maxWarnings = 10;
const maxNotes = 4;
const maxSentenceLength = 600;

const generatedNames: [RegExp, string][] = [
  [/^undefined reference to `__device_builtin_variable_(\w+).*/g, '$1 is used in host code'],
  [/(?:::)?\bicuda_(?:[vc]\d+|k_\w+)::(?:icuda_make(?:\(\))?::)?|\bicuda_run\d+(?:\(\))?::|\[abi:icuda_\w+\]/g, ''],
  [/(?:void )?\bicuda_(?:run\d+|make)(?:\(\))?/g, 'the cell'],
  [/\bTHRUST_\d\w*_NS::|\bCUB_\d\w*::|\b__cxx11::/g, ''],
];

function plain(text: string, { countOf }: Explaining): string {
  const clean = generatedNames.reduce((so, [pattern, replacement]) => so.replace(pattern, replacement), text);
  const named = clean.replace(
    /"?\bcell_[0-9a-f]{12}\b"?/g,
    (file) => `cell ${countOf(file.replaceAll('"', '')) ?? '?'}`,
  );
  return named.length > maxSentenceLength ? `${named.slice(0, maxSentenceLength)}…` : named;
}

function placeOf({ source, notes }: CompilerMessage, { locate }: Explaining): Place | undefined {
  return locate([source, ...notes.map((note) => note.source)].filter((line) => line !== undefined));
}

const isGenerated = ({ file }: SourceLine) => /^icuda$|^<|\/icuda(\.h|\/\w+\.h)$|\.cudafe1\.|\.stub\.c$/.test(file);

function where(source: SourceLine | undefined, explaining: Explaining): string | undefined {
  const place = source && explaining.locate([source]);
  if (place) return `cell ${place.cell}, line ${place.line}`;
  return source && !isGenerated(source)
    ? `${source.file.replace(/^.*\/include\//, '')}, line ${source.line}`
    : undefined;
}

/** The line with its caret, and what the compiler added. */
function body(message: CompilerMessage, explaining: Explaining): string[] {
  const { source, excerpt } = message;
  const place = placeOf(message, explaining);
  const isOwnLine = source && explaining.locate([source]);
  const lines = place ? excerptOf(place, caretIn(place.text, isOwnLine ? excerpt : undefined)) : [];
  const elsewhere = isOwnLine ? undefined : where(source, explaining);
  if (elsewhere) lines.push(`  in ${elsewhere}`);
  if (elsewhere && source && excerpt && !place) lines.push(...excerptOf({ ...source, ...excerpt }, excerpt.caret));

  const notes = message.notes.filter(
    (note) => !(note.source && isGenerated(note.source)) && !/\bicuda::(cell|detail)::/.test(note.text),
  );
  const shown =
    notes.length > maxNotes
      ? notes.filter((note, i) => i < 2 || (note.source && explaining.locate([note.source])))
      : notes;
  for (const note of shown.slice(0, maxNotes)) {
    const at = where(note.source, explaining);
    lines.push(`  ${plain(note.text, explaining)}${at ? ` (${at})` : ''}`);
  }
  return lines;
}

function headed(message: CompilerMessage, explaining: Explaining): string[] {
  const place = placeOf(message, explaining);
  const head = `${place ? `cell ${place.cell}, line ${place.line}: ` : ''}${plain(message.text, explaining)}`;
  return [head, ...body(message, explaining)];
}

/** A line that is emitted twice, as a prototype and a body are, is complained of twice. */
function distinct(messages: readonly CompilerMessage[], explaining: Explaining): CompilerMessage[] {
  const byText = new Map<string, CompilerMessage>();
  for (const message of messages) {
    const key = JSON.stringify([plain(message.text, explaining), placeOf(message, explaining)]);
    if (!byText.has(key)) byText.set(key, message);
  }
  return [...byText.values()];
}

/** Definitions are emitted ahead of statements, so the compiler's order is not the reader's. */
function inReadingOrder(errors: readonly CompilerMessage[], explaining: Explaining): CompilerMessage[] {
  const lines = errors
    .map((error) => placeOf(error, explaining))
    .map((place) => (place?.cell === explaining.count ? place.line : undefined));
  if (!explaining.plan || lines.includes(undefined)) return [...errors];
  return errors
    .map((error, i) => ({ error, line: lines[i] ?? 0 }))
    .sort((a, b) => a.line - b.line)
    .map(({ error }) => error);
}

export function compileFailure(messages: readonly CompilerMessage[], explaining: Explaining): Failure {
  const all = distinct(
    messages.filter(({ severity }) => severity === 'error'),
    explaining,
  );
  // What goes wrong in generated code follows from what went wrong in the user's.
  const own = all.filter(
    ({ text, source }) => !/\bicuda::cell::|icuda_tag_/.test(text) && !(source && /icuda\/cell\.h$/.test(source.file)),
  );
  const [first, ...rest] = inReadingOrder(own.length ? own : all, explaining);
  if (!first) return new Failure('CompileError', 'nvcc failed and gave no reason');

  const place = placeOf(first, explaining);
  const text = plain(first.text, explaining);
  const dropped = droppedVariable(text, explaining);
  const hint = dropped ? 'Declare it again.' : hintFor(text, place, explaining);
  const others = rest.filter((error) => !place || JSON.stringify(placeOf(error, explaining)) !== JSON.stringify(place));
  const details = [...body(first, explaining), ...(hint ? [hint] : [])];
  for (const error of others.slice(0, maxErrors - 1)) details.push('', ...headed(error, explaining));
  if (others.length >= maxErrors) details.push('', `… and ${counted(others.length - maxErrors + 1, 'more error')}.`);
  return new Failure('CompileError', dropped ?? text, { place, details });
}

function droppedVariable(text: string, { scope, plan }: Explaining): string | undefined {
  const name = /^identifier "(\w+)" is undefined/.exec(text)?.[1] ?? '';
  const reason =
    plan && (plan.sequence.dropped.get(name) ?? plan.scope.state.dropped.get(name) ?? scope.state.dropped.get(name));
  return reason && `${name} was dropped, because ${reason}`;
}

export function sourceFailure({ message, at }: SourceError, explaining: Explaining): Failure {
  const place = explaining.locate([{ file: at.cell.file, line: lineOf(at) }]);
  const column = at.start - (at.cell.text.lastIndexOf('\n', at.start - 1) + 1);
  const hint = typingHint(place?.text ?? '') ?? typingHint(explaining.source.text);
  const details = [...(place ? excerptOf(place, Math.min(column, place.text.length)) : []), ...(hint ? [hint] : [])];
  return new Failure('CompileError', message, { place, details });
}

/** Those of earlier cells were shown there. What a fragment leaves unused, a later cell may use. */
export function warningNote(messages: readonly CompilerMessage[], explaining: Explaining): Bundle | undefined {
  const isWorthShowing = (message: CompilerMessage) => {
    const unused = /^(?:function|variable) "(.+?)" was (?:declared but never referenced|set but never used)/.exec(
      message.text,
    )?.[1];
    if (
      unused &&
      explaining.plan &&
      (/icuda_/.test(unused) || explaining.plan.scope.named(unused.replace(/^.*::|\(.*/g, '')).length)
    )
      return false;
    const files = [message, ...message.notes].flatMap(({ source }) => source?.file ?? []);
    return (
      files.includes(explaining.source.file) ||
      !files.some((file) => /^cell_/.test(file) || isGenerated({ file, line: 0 }))
    );
  };
  const warnings = distinct(messages.filter(isWorthShowing), explaining);
  if (!warnings.length) return undefined;
  const details = warnings.slice(0, maxWarnings).flatMap((warning) => headed(warning, explaining));
  if (warnings.length > maxWarnings) details.push(`… and ${warnings.length - maxWarnings} more.`);
  return renderNote(`${counted(warnings.length, 'warning')} from nvcc`, 'warning', details);
}
