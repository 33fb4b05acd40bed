import type { CellRequest } from './evaluator.js';
import type { MagicInfo } from './magic-info.js';
import type { Notebook } from './notebook.js';

/** The words after a magic's name. Flags go by their long names. */
export interface Arguments {
  has(flag: string): boolean;
  /** The last value given. */
  value(flag: string): string | undefined;
  values(flag: string): readonly string[];
  operands: readonly string[];
}

export interface MagicCall {
  /** The rest of the magic's line, as typed. */
  line: string;
  /** That line, split as a shell would and read by the magic's `flags`. Throws a UsageError where it does not fit. */
  parse(): Arguments;
  /** What follows a cell magic's line, as typed. */
  body: string;
  /** The body, after a blank line for each line above it, so that its line numbers are the editor's. */
  code: string;
  cell: CellRequest;
  notebook: Notebook;
}

export interface Magic extends MagicInfo {
  /** Throws a Failure to fail the cell. */
  run(call: MagicCall): void | Promise<void>;
}
