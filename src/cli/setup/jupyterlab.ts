import { join } from 'node:path';
import which from 'which';
import { logIgnored } from '../../base/log.js';
import { toolPath } from '../../base/paths.js';
import { runTool } from '../../toolchain/run.js';
import { ensureTools } from '../../toolchain/conda.js';

export interface JupyterLab {
  program: string;
  version: string;
}

/** Finds JupyterLab on PATH, or else icuda's copy. Each is run, since a version manager's shim may lead nowhere. */
export async function findJupyterLab(): Promise<JupyterLab | undefined> {
  for (const name of ['jupyter-lab', toolPath('jupyter', 'bin/jupyter-lab')]) {
    const program = await which(name, { nothrow: true });
    const answer = program && (await runTool(program, ['--version']).catch(logIgnored('running jupyter-lab')));
    if (program && answer && answer.ok) return { program, version: answer.stdout.trim() };
  }
  return undefined;
}

/** Returns the path of `jupyter-lab`, installing it if there is none. */
export async function ensureJupyterLab(): Promise<string> {
  const found = await findJupyterLab();
  if (found) return found.program;
  const byHand = 'run `pip install jupyterlab`.';
  const folder = await ensureTools({ name: 'jupyter', title: 'JupyterLab', packages: ['jupyterlab'], byHand });
  return join(folder, 'bin/jupyter-lab');
}
