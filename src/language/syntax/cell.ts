import { createHash } from 'node:crypto';

/** A cell's text, and the file name that compilers see for it. */
export interface CellSource {
  /** Made from the text, not from the execution count, so that a cell run again is found in the build cache. */
  file: string;
  text: string;
}

export function digest(...parts: readonly string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);
}

export function cellSource(text: string): CellSource {
  return { file: `cell_${digest(text)}`, text };
}

/** A range of a cell's text. */
export interface Span {
  cell: CellSource;
  start: number;
  end: number;
}

export const wholeOf = (cell: CellSource): Span => ({ cell, start: 0, end: cell.text.length });

/** Replaces the text from `start` to `end`, which are offsets in the cell. */
export interface Edit {
  start: number;
  end: number;
  text: string;
}

const lineStarts = new WeakMap<CellSource, number[]>();

export function lineOf({ cell, start }: Pick<Span, 'cell' | 'start'>): number {
  let starts = lineStarts.get(cell);
  if (!starts) lineStarts.set(cell, (starts = [...cell.text.matchAll(/\n/g)].map((match) => match.index + 1)));
  let [low, high] = [0, starts.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((starts[middle] ?? 0) <= start) low = middle + 1;
    else high = middle;
  }
  return low + 1;
}

/** The span's text with the edits inside it applied. Every line keeps its number. */
export function spanText({ cell, start, end }: Span, edits: readonly Edit[] = []): string {
  let text = '';
  let offset = start;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start < offset || edit.end > end) continue;
    text +=
      cell.text.slice(offset, edit.start) + edit.text + cell.text.slice(edit.start, edit.end).replace(/[^\n]/g, '');
    offset = edit.end;
  }
  return text + cell.text.slice(offset, end);
}

/** Legal code that may not do what one .cu file would. */
export interface SourceWarning {
  at: Pick<Span, 'cell' | 'start'>;
  sentence: string;
  advice: string;
}

/** A mistake found before nvcc runs. */
export class SourceError extends Error {
  constructor(
    message: string,
    readonly at: Pick<Span, 'cell' | 'start'>,
  ) {
    super(message);
  }
}
