// A magic's name and help, and finding a magic by name.
import { usageError } from '../base/failure.js';
import { didYouMean } from '../base/nearest.js';

export interface Flag {
  /** Without its dashes. */
  name: string;
  /** One letter. */
  short?: string;
  /** What its value is called in the help, such as `FILE`. Without one it takes no value. */
  value?: string;
  help: string;
}

export interface MagicInfo {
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
}

const namesOf = ({ name, aliases = [] }: MagicInfo) => [name, ...aliases];

export function findMagic<Found extends MagicInfo>(name: string, magics: readonly Found[]): Found | undefined {
  return magics.find((magic) => namesOf(magic).includes(name));
}

export function requireMagic<Found extends MagicInfo>(name: string, magics: readonly Found[]): Found {
  const magic = findMagic(name, magics);
  if (magic) return magic;
  throw usageError(`There is no magic ${name}.${didYouMean(name, magics.flatMap(namesOf))}`, '%help lists them all.');
}
