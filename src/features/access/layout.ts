// Turns one block's accesses to an array into rows and columns. PTX knows no shapes, so the row length is inferred.
import type { Touch, TracedArray } from './trace.js';
import type { Dim3 } from '../../render/units.js';

export const sectorBytes = 32;
export const banks = 32;
const mostColumns = 96;
const mostRows = 64;
/** Shorter steps are strides within a row. */
const shortestRow = 8;

function groupBy<T>(items: readonly T[], keyOf: (item: T) => number): Map<number, T[]> {
  const groups = new Map<number, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

const distinct = (values: readonly number[]) => [...new Set(values)].sort((a, b) => a - b);
const steps = (values: readonly number[]) => values.slice(1).map((value, i) => value - (values[i] ?? 0));
const range = (first: number, length: number) => Array.from({ length }, (_, i) => first + i);
const requestsOf = ({ touches }: TracedArray) => [...groupBy(touches, ({ request }) => request).values()];

function commonest(values: readonly number[]): number {
  return [...groupBy(values, (value) => value)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? 0;
}

/** In elements. `uses` are all the accesses of one size to the array, so that reads and writes are drawn alike. */
export function rowLength(uses: readonly TracedArray[], block: Dim3): number {
  const size = uses[0]?.elementBytes ?? 1;
  const indices = (touches: readonly Touch[]) => touches.map(({ offset }) => Math.floor(offset / size));
  const touched = distinct(uses.flatMap(({ touches }) => indices(touches)));
  const betweenRuns = commonest(steps(touched.filter((index, i) => touched[i - 1] !== index - 1)));
  const leaps = uses.flatMap(requestsOf).flatMap((request) => steps(indices(request)).filter((step) => step > 1));
  const ofBlock = block[1] > 1 ? block[0] : 0;
  // A tree reduction leaps by every power of two, and has no rows.
  const betweenLanes = new Set(leaps).size <= 2 ? commonest(leaps) : 0;
  return [betweenRuns, betweenLanes, ofBlock].find((length) => length >= shortestRow) ?? 32;
}

/** One warp's access, and what it took. */
export interface Request {
  touches: Touch[];
  /** For each sector, the elements wanted from it; for each bank, the different words wanted from it. */
  groups: Map<number, number[]>;
  /** Sectors, or turns of the banks. */
  cost: number;
  ideal: number;
}

function weigh(touches: Touch[], { space, elementBytes }: TracedArray): Request {
  const offsets = distinct(touches.map(({ offset }) => offset));
  if (space === 'global') {
    const groups = groupBy(offsets, (offset) => Math.floor(offset / sectorBytes));
    return { touches, groups, cost: groups.size, ideal: Math.ceil((offsets.length * elementBytes) / sectorBytes) };
  }
  const words = distinct(offsets.flatMap((offset) => range(Math.floor(offset / 4), Math.ceil(elementBytes / 4))));
  const groups = groupBy(words, (word) => word % banks);
  const cost = Math.max(...Array.from(groups.values(), (group) => group.length));
  return { touches, groups, cost, ideal: Math.ceil(words.length / banks) };
}

/** Of those that waste the most, the first by the lowest warp. */
export function worstRequest(array: TracedArray): Request {
  const waste = ({ cost, ideal }: Request) => cost - ideal;
  return requestsOf(array)
    .sort(([a], [b]) => (a?.thread ?? 0) - (b?.thread ?? 0))
    .map((touches) => weigh(touches, array))
    .reduce((worst, request) => (waste(request) > waste(worst) ? request : worst));
}

export interface Layout {
  width: number;
  /** The ones to draw. Long stretches that nothing touched are left out. */
  rows: number[];
  columns: number[];
  /** By element: the first thread to touch it. */
  threads: Map<number, number>;
  /** The most threads that touched one element. */
  sharing: number;
  isPartial: boolean;
}

export function layOut({ touches, elementBytes, bytes, space }: TracedArray, width: number): Layout {
  const elements = groupBy(touches, ({ offset }) => Math.floor(offset / elementBytes));
  const total = Math.floor(bytes / elementBytes);
  const lines = (touched: number[], extent: number, least: number, most: number) => {
    if (extent <= most && (space === 'shared' || extent <= least)) return range(0, extent);
    const [first = 0] = touched;
    const span = (touched.at(-1) ?? 0) - first + 1;
    return span > most ? touched : range(first, Math.min(Math.max(span, least), extent - first));
  };
  const indices = [...elements.keys()];
  const rows = lines(
    distinct(indices.map((index) => Math.floor(index / width))),
    Math.ceil(total / width),
    1,
    mostRows,
  );
  const columns = lines(
    distinct(indices.map((index) => index % width)),
    Math.min(width, total),
    width <= 40 ? width : 8,
    mostColumns,
  );
  let sharing = 1;
  for (const group of elements.values()) sharing = Math.max(sharing, new Set(group.map(({ thread }) => thread)).size);
  return {
    width,
    rows: rows.slice(0, mostRows),
    columns: columns.slice(0, mostColumns),
    threads: new Map(Array.from(elements, ([index, [first]]) => [index, first?.thread ?? 0])),
    sharing,
    isPartial: rows.length > mostRows || columns.length > mostColumns,
  };
}
