import { join } from 'node:path';
import which from 'which';
import { toolPath } from '../../base/paths.js';
import { runTool } from '../../toolchain/run.js';
import { ensureTools } from '../../toolchain/conda.js';

export interface JupyterLab {
  program: string;
  version: string;
}

/** The user's own comes first. Each is run, since a version manager's shim can be on PATH with nothing behind it. */
export async function findJupyterLab(): Promise<JupyterLab | undefined> {
  for (const name of ['jupyter-lab', toolPath('jupyter', 'bin/jupyter-lab')]) {
    const program = await which(name, { nothrow: true });
    const answer = program && (await runTool(program, ['--version']).catch(() => undefined));
    if (program && answer && answer.ok) return { program, version: answer.stdout.trim() };
  }
  return undefined;
}

/** Gives the program to run. */
export async function ensureJupyterLab(): Promise<string> {
  const found = await findJupyterLab();
  if (found) return found.program;
  const byHand = 'run `pip install jupyterlab`.';
  return join(
    await ensureTools({ name: 'jupyter', title: 'JupyterLab', packages: ['jupyterlab'], byHand }),
    'bin/jupyter-lab',
  );
}
