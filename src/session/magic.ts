import type { CellRequest } from './evaluator.js';
import type { Notebook } from './notebook.js';

export interface Flag {
  /** Without its dashes. */
  name: string;
  /** One letter. */
  short?: string;
  /** What its value is called in the help, such as `FILE`. Without one it takes no value. */
  value?: string;
  help: string;
}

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
  /** The body after as many blank lines as stood before it, so that its lines count as the editor's do. */
  code: string;
  cell: CellRequest;
  notebook: Notebook;
}

export interface Magic {
  /** With its sign: `%flags`, `%%expect`. */
  name: string;
  aliases?: readonly string[];
  /** What may follow the name besides flags, such as `KERNEL`. */
  operands?: string;
  /** One sentence. */
  summary: string;
  /** Further lines for `%help NAME`. */
  details?: readonly string[];
  flags?: readonly Flag[];
  /** Throws a Failure to fail the cell. */
  run(call: MagicCall): void | Promise<void>;
}
