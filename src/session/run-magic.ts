import { usageError } from '../base/failure.js';
import type { CellRequest } from './evaluator.js';
import type { Notebook } from './notebook.js';
import { parseArguments } from './magic-arguments.js';
import type { Magic, MagicCall } from './magic.js';
import { nearest } from '../base/nearest.js';

const namesOf = ({ name, aliases = [] }: Magic) => [name, ...aliases];

/** Throws a UsageError that suggests the nearest. */
export function findMagic(name: string, magics: readonly Magic[]): Magic {
  const magic = magics.find((candidate) => namesOf(candidate).includes(name));
  if (magic) return magic;
  const guess = nearest(name, magics.flatMap(namesOf));
  throw usageError(`There is no magic ${name}.${guess ? ` Did you mean ${guess}?` : ''}`, '%help lists them all.');
}

export async function runMagic(
  { name, line, body, code }: { name: string } & Pick<MagicCall, 'line' | 'body' | 'code'>,
  cell: CellRequest,
  notebook: Notebook,
): Promise<void> {
  const magic = findMagic(name, notebook.magics);
  await magic.run({ line, body, code, cell, notebook, parse: () => parseArguments(line, magic) });
}
