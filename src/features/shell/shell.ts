// Runs `!` lines and shell cells.
import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cellParts, normalize } from '../../language/cell-parts.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Notebook, Outcome } from '../../session/notebook.js';
import { localPaths } from './colab.js';
import { type Reason, reasons, screen, type Screened } from './recipes.js';
import { remark } from './remark.js';
import { quote } from 'shlex';
import { shimsOf } from './shims.js';
import { renderFailure } from '../../render/note.js';

/** Linux refuses an argument of 128 KiB. */
const maxArgumentBytes = 100_000;

/** What has been skipped in each running cell, so that one note can list it all. */
const skippedIn = new WeakMap<CellRequest, Screened['skipped']>();

/** As in IPython, a command that fails does not fail its cell. Only an interrupt is thrown. */
export async function runShell(
  script: string,
  cell: CellRequest,
  notebook: Notebook,
  args: readonly string[] = [],
): Promise<Outcome> {
  const screened = screen(script, notebook.settings.cwd, recipeIn(cell, notebook.settings.cwd));
  const skipped = [...(skippedIn.get(cell) ?? []), ...screened.skipped];
  skippedIn.set(cell, skipped);
  for (const reason of new Set(screened.skipped.map((one) => one.reason))) {
    const commands = skipped.filter((one) => one.reason === reason).map(({ command }) => command);
    remark(cell, reasons[reason], reason === 'plugin' ? [] : commands);
  }
  let text = localPaths(screened.script, notebook);
  if (Buffer.byteLength(text) > maxArgumentBytes) {
    const path = join(notebook.folder, randomUUID());
    await writeFile(path, text);
    text = `. ${quote(path)}`;
  }
  return runCommand(['bash', '-c', text, 'bash', ...args], cell, notebook);
}

/** Runs a command with the shims on its PATH, and shows what the CUDA programs that it starts did wrong. */
export async function runCommand(argv: readonly string[], cell: CellRequest, notebook: Notebook): Promise<Outcome> {
  const use = await shimsOf(notebook).serve(cell);
  const outcome = await notebook.commands.runCommand(argv, cell, use.environment);
  const { failure, ending } = outcome;
  if (failure && ending.kind === 'interrupted') throw failure;
  const table = use.wantsTimings && notebook.settings.config.timings === 'off' && outcome.table('');
  if (table) cell.emit({ kind: 'display', data: table });
  if (failure && failure.name !== 'ExitStatus') cell.emit({ kind: 'display', data: renderFailure(failure) });
  return outcome;
}

function recipeIn(cell: CellRequest, cwd: string): Reason | undefined {
  const commands = cellParts(normalize(cell.code)).flatMap((part) => (part.kind === 'shell' ? [part.command] : []));
  return screen(commands.join('\n'), cwd).skipped.find(({ reason }) => reason === 'cuda' || reason === 'gcc')?.reason;
}
