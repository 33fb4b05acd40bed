// Decides what each part of a cell is, and runs the parts in order.
import { withAutomagics } from '../features/python/automagic.js';
import { expandLine } from '../features/shell/expand.js';
import { type Defined, isPython } from '../features/python/language.js';
import { pythonOf } from '../features/python/python.js';
import { runShell } from '../features/shell/shell.js';
import { type CellPart, cellParts, normalize } from '../language/cell-parts.js';
import { runMagic } from './run-magic.js';
import type { CellRequest } from './evaluator.js';
import type { Notebook } from './notebook.js';

export async function dispatch(code: string, cell: CellRequest, notebook: Notebook): Promise<void> {
  const python = pythonOf(notebook);
  const defined: Defined = {
    cpp: (name) => notebook.scope.kindOf(name) !== undefined || notebook.scope.macros.has(name),
    python: (name) => python.names.has(name),
  };
  const text = withAutomagics(normalize(code), (name) => defined.cpp(name) || defined.python(name));
  const parts = cellParts(text);
  // Python's blocks may hold `!` lines and magics, so it takes its cells whole.
  if (parts.some(({ kind }) => kind === 'code') && isPython(text, defined)) return python.run(text, cell);
  const last = parts.at(-1);
  if (last?.kind === 'shell' && parts.length === 1 && isNegation(last.command, notebook))
    return runCpp(text, cell, notebook);

  for (const part of parts) {
    cell.signal.throwIfAborted();
    if (part.kind === 'code') await runCpp(part.code, cell, notebook);
    else if (part.kind === 'shell') await runShell(await python.expand(part.command, cell), cell, notebook);
    else if (isForPython(part, defined, notebook))
      await python.runMagic(part.name, part.line, part.body.replace(/\n?$/, '\n'), cell);
    else await runMagic({ ...part, line: await expandLine(part.name, part.line, cell, notebook) }, cell, notebook);
  }
}

async function runCpp(code: string, cell: CellRequest, notebook: Notebook): Promise<void> {
  await notebook.run(await notebook.compile(code, cell), cell);
}

/** `!done` or `!v.empty()`, of a variable that C++ has. */
function isNegation(command: string, notebook: Notebook): boolean {
  return notebook.scope.state.variables.has(/^\w+(?=$|[.[(]|->|\s*(?:&&|\|\||==))/.exec(command)?.[0] ?? '');
}

/** A magic that Python has registered wins over one of icuda's, as it would over one of IPython's. */
function isForPython(
  { name, line, body }: CellPart & { kind: 'magic' },
  defined: Defined,
  notebook: Notebook,
): boolean {
  if (pythonOf(notebook).magics.has(name)) return true;
  if (name !== '%timeit' && name !== '%%timeit') return false;
  const timed = name === '%timeit' ? line.replace(/^(?:-[nr] ?\d+\s*|-[a-z]+\s+)*/, '') : body;
  const isShell = cellParts(timed).some(({ kind }) => kind === 'shell');
  return isShell || isPython(timed, defined);
}
