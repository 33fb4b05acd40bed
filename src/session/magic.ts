import { usageError } from '../base/failure.js';
import { didYouMean } from '../base/nearest.js';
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
  /** The body, after a blank line for each line above it, so that its line numbers are the editor's. */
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
  /** Set if the line is C++, in which nothing is expanded, or a command, whose variables the shell expands. */
  line?: 'code' | 'shell';
  /** Throws a Failure to fail the cell. */
  run(call: MagicCall): void | Promise<void>;
}

const namesOf = ({ name, aliases = [] }: Magic) => [name, ...aliases];

export function findMagic(name: string, magics: readonly Magic[]): Magic | undefined {
  return magics.find((magic) => namesOf(magic).includes(name));
}

export function requireMagic(name: string, magics: readonly Magic[]): Magic {
  const magic = findMagic(name, magics);
  if (magic) return magic;
  throw usageError(`There is no magic ${name}.${didYouMean(name, magics.flatMap(namesOf))}`, '%help lists them all.');
}
