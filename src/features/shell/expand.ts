// Fills in the variables and Colab's paths on a magic's line.
import { commandMagics } from './shell-magics.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Environment, Notebook } from '../../session/notebook.js';
import { localPaths } from './colab.js';
import { pythonOf } from '../python/python.js';

/** A name that is not set stays as typed, and so does what stands in single quotes. */
export function expandEnvironment(line: string, environment: Environment): string {
  return line.replace(/'[^']*'|\$(\w+)|\$\{(\w+)\}/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? '';
    return Object.hasOwn(environment, name) ? (environment[name] ?? '') : whole;
  });
}

/** Python's variables come first, as in IPython, and then the environment's. */
export async function expandLine(magic: string, line: string, cell: CellRequest, notebook: Notebook): Promise<string> {
  // Its line is code.
  if (magic === '%time' || magic === '%timeit') return line;
  const expanded = await pythonOf(notebook).expand(line, cell);
  if (commandMagics.some(({ name }) => name === magic)) return expanded;
  return localPaths(expandEnvironment(expanded, notebook.environment), notebook);
}
