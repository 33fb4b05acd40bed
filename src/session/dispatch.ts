// Cuts a cell into its parts, and runs them in order, past the features' interceptors.
import { usageError } from '../base/failure.js';
import { type CellPart, cellParts, normalize } from '../language/cell-parts.js';
import type { CellRequest } from './evaluator.js';
import { type Feature, type Interceptor, magicsOf } from './feature.js';
import { parseArguments } from './magic-arguments.js';
import { requireMagic } from './magic-info.js';
import type { Notebook } from './notebook.js';

type Stage<Input> = (input: Input) => Promise<void>;

export function dispatch(code: string, cell: CellRequest, notebook: Notebook, features: readonly Feature[]) {
  const through = <Input>(pick: (feature: Feature) => Interceptor<Input> | undefined, last: Stage<Input>) =>
    features
      .flatMap((feature) => pick(feature) ?? [])
      .reduce<Stage<Input>>((next, intercept) => (input) => intercept(input, cell, notebook, next), last);

  const runPart = async (part: CellPart) => {
    if (part.kind === 'shell') throw usageError('This kernel has no shell.');
    if (part.kind === 'code') return notebook.commands.run(await notebook.commands.compile(part.code, cell), cell);
    const magic = requireMagic(part.name, magicsOf(features));
    await magic.run({ ...part, cell, notebook, parse: () => parseArguments(part.line, magic) });
  };
  const runCell = async (text: string) => {
    for (const part of partsOf(text, notebook)) {
      cell.signal.throwIfAborted();
      await through((feature) => feature.interceptPart, runPart)(part);
    }
  };
  return through((feature) => feature.interceptCell, runCell)(normalize(code));
}

/** A cell that is only `!done` or `!v.empty()`, of a C++ variable, is an expression and no shell line. */
function partsOf(text: string, { scope }: Notebook): CellPart[] {
  const parts = cellParts(text);
  const command = parts.length === 1 && parts[0]?.kind === 'shell' ? parts[0].command : '';
  const [name = ''] = /^\w+(?=$|[.[(]|->|\s*(?:&&|\|\||==))/.exec(command) ?? [];
  return scope.state.variables.has(name) ? [{ kind: 'code', code: text }] : parts;
}
