import { measuringFlags } from './options.js';
import { parseArguments } from '../../session/magic-arguments.js';
import { inItsPlace } from '../../language/cell-parts.js';
import type { Magic } from '../../session/magic.js';

export const timeit: Magic = {
  name: '%%timeit',
  summary: 'Times the cell over many runs, and leaves memory as it was.',
  details: ['%%timeit --bytes "3.0 * n * sizeof(float)" --label naive', 'saxpy<<<blocks, 256>>>(n, 2, x, y);'],
  flags: measuringFlags,
  run: async (call) => (await import('./run/timeit.js')).timeit(call),
};

export const timeitLine: Magic = {
  name: '%timeit',
  operands: 'STATEMENT',
  summary: 'Times one statement as %%timeit does, with no flags.',
  run: (call) =>
    timeit.run({ ...call, code: inItsPlace(call.line, call.cell), parse: () => parseArguments('', timeit) }),
};
