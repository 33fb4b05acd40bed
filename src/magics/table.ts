// Every magic, in the order in which %help lists them.
import { access } from './access.js';
import { ptx, sass } from './code.js';
import { config } from './config.js';
import { expect } from './expect.js';
import { explain } from './explain.js';
import { fileMagics } from './files.js';
import { flags } from './flags.js';
import { gpu } from './gpu.js';
import { help } from './help.js';
import type { Magic } from './magic.js';
import { pluginMagics } from './nvcc4jupyter.js';
import { outputMagics } from './outputs.js';
import { profile } from './profile.js';
import { pythonMagics } from './python.js';
import { sanitize } from './sanitize.js';
import { shellMagics } from './shell.js';
import { timeit, timeitLine } from './timeit.js';
import { tune } from './tune.js';
import { who } from './who.js';

export const magics: readonly Magic[] = [
  // The notebook.
  help,
  who,
  gpu,
  flags,
  config,
  // Errors.
  expect,
  explain,
  sanitize,
  // Looking at kernels.
  ptx,
  sass,
  access,
  // Tuning.
  timeit,
  timeitLine,
  tune,
  profile,
  // Other people's notebooks.
  ...fileMagics,
  ...shellMagics,
  ...outputMagics,
  ...pythonMagics,
  ...pluginMagics,
];
