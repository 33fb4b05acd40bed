// Every magic, in the order in which %help lists them.
import { access } from './features/access/index.js';
import { ptx, sass } from './features/listing/index.js';
import { config } from './features/notebook/config.js';
import { expect } from './features/notebook/expect.js';
import { explain } from './features/notebook/explain.js';
import { fileMagics } from './features/shell/file-magics.js';
import { flags } from './features/notebook/flags.js';
import { gpu } from './features/memory/index.js';
import { help } from './features/notebook/help.js';
import type { Magic } from './session/magic.js';
import { pluginMagics } from './features/nvcc4jupyter/index.js';
import { outputMagics } from './features/python/output-magics.js';
import { profile } from './features/profile/index.js';
import { pythonMagics } from './features/python/index.js';
import { sanitize } from './features/sanitize/index.js';
import { shellMagics } from './features/shell/shell-magics.js';
import { timeit, timeitLine } from './features/tuning/index.js';
import { tune } from './features/tuning/tune-magic.js';
import { who } from './features/notebook/who.js';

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
