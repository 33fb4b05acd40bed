// `!` lines, and IPython's magics for the shell, files and the environment.
import type { Feature } from '../../session/feature.js';
import { findMagic } from '../../session/magic-info.js';
import { localPaths } from './colab.js';
import { expandEnvironment } from './expand.js';
import { fileMagics } from './file-magics.js';
import { shellMagics } from './shell-magics.js';
import { runShell } from './shell.js';

export const shell: Feature = {
  magics: [...fileMagics, ...shellMagics],
  async interceptPart(part, cell, notebook, next) {
    if (part.kind === 'shell') return void (await runShell(part.command, cell, notebook));
    if (part.kind === 'code' || findMagic(part.name, notebook.magics)?.line) return next(part);
    return next({ ...part, line: localPaths(expandEnvironment(part.line, notebook.settings.environment), notebook) });
  },
};
