import { measuringFlags } from './options.js';
import { parseArguments } from '../../session/magic-arguments.js';
import { inItsPlace } from '../../language/cell-parts.js';
import type { Magic } from '../../session/magic.js';
import type { Feature } from '../../session/feature.js';

const timeit: Magic = {
  name: '%%timeit',
  summary: 'Times the cell over many runs, and leaves memory as it was.',
  details: ['%%timeit --bytes "3.0 * n * sizeof(float)" --label naive', 'saxpy<<<blocks, 256>>>(n, 2, x, y);'],
  flags: measuringFlags,
  run: async (call) => (await import('./run/timeit.js')).timeit(call),
};

const timeitLine: Magic = {
  name: '%timeit',
  operands: 'STATEMENT',
  line: 'code',
  summary: 'Times one statement as %%timeit does, with no flags.',
  run: (call) =>
    timeit.run({ ...call, code: inItsPlace(call.line, call.cell), parse: () => parseArguments('', timeit) }),
};

const tune: Magic = {
  name: '%%tune',
  operands: 'NAME=VALUES...',
  summary: 'Builds, checks and times the cell for each choice of its compile-time constants.',
  details: [
    '%%tune BLOCK=64,128,256 TILE=8..64*2 --where "BLOCK >= TILE" --check "out, want"',
    'transpose<TILE><<<n / TILE, BLOCK>>>(in, out);',
    '',
    'Values are numbers, types or names, and ranges such as 1..4, 32..256+32 and 8..64*2.',
    "A name that is a macro or constant of the notebook's is overridden in its definitions too.",
  ],
  flags: [
    { name: 'where', value: 'CONDITION', help: 'leaves out the variants for which this C++ is false' },
    { name: 'budget', value: 'LIMIT', help: 'searches with this many variants (60), or for this long (2m); or all' },
    ...measuringFlags,
    { name: 'timeout', value: 'DURATION', help: 'a run that takes longer hangs: 5s, or 15s on the CPU device' },
    { name: 'save', value: 'FILE', help: 'keeps the results in this JSON file, not in the cache' },
    { name: 'csv', value: 'FILE', help: 'writes them as CSV too' },
    { name: 'restart', help: 'does not resume an interrupted sweep' },
  ],
  run: async (call) => (await import('./run/tune.js')).tune(call),
};

export const tuning: Feature = { magics: [timeit, timeitLine, tune], native: 'src/features/tuning/native' };
