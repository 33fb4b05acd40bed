import type { Bundle } from './bundle.js';

/** One piece of a cell's output. */
export type CellEvent =
  | { kind: 'stream'; name: 'stdout' | 'stderr'; text: string }
  /** A later event of the same cell with the same `id` replaces this output in place. */
  | { kind: 'display'; data: Bundle; id?: string }
  /** The value of the cell's last expression. */
  | { kind: 'result'; data: Bundle }
  | { kind: 'clear'; wait: boolean };
