// What only a GPU, or a state that is costly to reach, would show.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { explainCall } from '../../../src/diagnose/call.js';
import { errorNames, explainError, readErrorCodes } from '../../../src/diagnose/explain.js';
import { kernelName, parameterTypes, splitItems } from '../../../src/language/signatures.js';
import { speedNotes } from '../../../src/diagnose/notes.js';
import { emptyProcessState } from '../../../src/diagnose/process-state.js';
import { occupancy } from '../../../src/diagnose/timings.js';
import { explainOverrun, explainUnlocatedFault } from '../../../src/diagnose/unlocated.js';
import { renderTimings } from '../../../src/diagnose/timing-table.js';
import { findToolkit } from '../../../src/toolchain/find.js';
import { loadCatalog } from '../../../src/features/notebook/error-catalog.js';

const h100 = {
  ...{ multiprocessors: 132, threadsPerMultiprocessor: 2048, blocksPerMultiprocessor: 32 },
  ...{ registersPerMultiprocessor: 65536, sharedPerMultiprocessor: 233472, sharedReserved: 1024 },
};
const base = 0x7f0000000000n;

function spot(line, text) {
  const place = { cell: 1, line, text };
  return { ...place, callers: [], near: (offset) => (offset ? undefined : place) };
}

function launch(name, line, address) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(address);
  const shape = { grid: [1, 1, 1], block: [32, 1, 1], sharedBytes: 0 };
  return {
    ...shape,
    kernel: `${name}(float*)`,
    serial: line,
    pending: true,
    arguments: [bytes],
    place: spot(line, `${name}<<<1, 32>>>(p);`),
  };
}

const allocation = (bytes) => ({
  base,
  bytes,
  kind: 'device',
  origin: 'cudaMalloc',
  serial: 1,
  place: spot(1, 'cudaMalloc(&d, n);'),
});

test('without the sanitizer, a fault is blamed on the launch that has a bad argument', () => {
  const launches = [launch('good', 2, base), launch('bad', 3, 0n), launch('later', 4, base)];
  const state = { ...emptyProcessState, allocations: [allocation(64)], launches };
  const found = explainUnlocatedFault({ name: 'cudaErrorIllegalAddress', meaning: 'illegal', state });
  expect(found).toMatchObject({ sentence: 'bad faulted: illegal', place: { line: 3 } });
  expect(found.details[0]).toBe('Argument 1 (p) of the launch on line 3 is a null pointer.');
});

test('a broken guard is blamed on the kernel that was given the allocation', () => {
  const state = {
    ...emptyProcessState,
    allocations: [allocation(64)],
    launches: [launch('fill', 2, base), launch('other', 3, 0n)],
  };
  const found = explainOverrun(state, base, [64, 65, 66, 67]);
  expect(found).toMatchObject({
    sentence: 'fill wrote just past the end of the 64-byte allocation d from line 1',
    place: { line: 2 },
  });
});

test('running out of memory says who holds the rest', () => {
  const gib = 2 ** 30;
  const { sentence, details } = explainCall({
    ...{ call: 'cudaMalloc', words: [base, BigInt(4 * gib)], name: 'cudaErrorMemoryAllocation', status: 2 },
    ...{ memory: { free: gib, total: 8 * gib }, place: spot(5, 'cudaMalloc(&e, n);') },
    state: { ...emptyProcessState, allocations: [allocation(3 * gib), allocation(3 * gib)] },
  });
  expect(sentence).toContain('(4 GiB), and 1 GiB of 8 GiB is free');
  expect(details).toContain('  6 GiB  d on line 1, 2 times');
  expect(details).toContain('Other processes, libraries and the driver hold 1 GiB.');
});

test.for([
  ['nothing', 256, 16, 0, 1],
  ['the count of blocks', 32, 16, 0, 0.5],
  ['registers', 128, 40, 4096, 0.75],
  ['shared memory', 256, 16, 100_000, 0.25],
])('occupancy that is limited by %s', ([, threads, registers, sharedBytes, wanted]) => {
  expect(occupancy({ block: [threads, 1, 1], registers, sharedBytes }, h100)).toBe(wanted);
});

function kernelRow(name, seconds, blocks) {
  const shape = { grid: [blocks, 1, 1], block: [256, 1, 1], sharedBytes: 0 };
  return {
    name,
    calls: 2,
    seconds: 2 * seconds,
    bytes: 0,
    kernel: { ...shape, registers: 16, longestSeconds: seconds },
  };
}

test('only a long kernel draws a note on its speed', () => {
  const notes = (seconds, blocks) => speedNotes({ rows: [kernelRow('k()', seconds, blocks)], limits: h100 }, false);
  expect([...notes(0.001, 1), ...notes(1, 1000)]).toEqual([]);
  expect(notes(0.5, 1)).toEqual([expect.stringContaining("131 of the GPU's 132")]);
  expect(notes(3, 1000)).toEqual([expect.stringContaining('watchdog')]);
});

test('the table gives means, changes and rates, and says when events did the timing', () => {
  const rows = [
    kernelRow('void ns::k<int>(int*)', 1e-3, 8),
    { name: 'host to device', calls: 1, seconds: 0.1, bytes: 2e9 },
  ];
  const table = renderTimings(
    { method: 'events', rows, limits: h100 },
    new Map([[rows[0].name, 4e-3]]),
    'H100',
    'built',
  );
  const [, kernel, copy, footer] = table['text/plain'].split('\n').map((line) => line.split(/ {2,}/));
  expect(kernel).toEqual(['k<int>', '2', '2.00 ms', '1.00 ms', '4.00× faster', '8', '256', '16', '0 B', '100%']);
  expect(copy).toEqual(['host to device', '1', '100 ms', '100 ms', '1.86 GiB', '20']);
  expect(footer[0]).toMatch(/^102 ms on H100, timed with events.* · built$/);
  expect(table['text/html']).toContain('k&lt;int&gt;');
});

test("every error of the toolkit is found by its name, its number and the driver's name", async () => {
  const catalog = await loadCatalog(await findToolkit());
  const headline = (query) => explainError(query, catalog)[0]?.sentence;
  expect(catalog.runtime.length).toBeGreaterThan(100);
  for (const name of errorNames(catalog)) expect(headline(name)).toContain(name);
  for (const query of ['700', 'illegaladdress', 'CUDA_ERROR_ILLEGAL_ADDRESS', 'an illegal memory access'])
    expect(headline(query)).toBe('cudaErrorIllegalAddress (700): an illegal memory access was encountered');
  expect(headline('77')).toContain("77 meant today's cudaErrorIllegalAddress");
  expect(headline('no such thing')).toBeUndefined();
});

test('names and parameters are read back from any signature', () => {
  const type = fc.constantFrom('int', 'float const*', 'std::pair<int, float>', 'void (*)(int, int)', 'float (*) [4]');
  const property = fc.property(
    fc.stringMatching(/^[a-z]\w{0,8}$/),
    fc.array(type),
    fc.string(),
    (name, types, noise) => {
      const signature = `void (anonymous namespace)::${name}<1, 2>(${types.join(', ')})`;
      expect([kernelName(signature), parameterTypes(signature)]).toEqual([`${name}<1, 2>`, types]);
      expect(splitItems(noise).join('').replace(/[,\s]/g, '')).toBe(noise.replace(/[,\s]/g, ''));
      expect(readErrorCodes(`/** ${noise.replaceAll('/', '')} */ cudaErrorX = 7,`)).toMatchObject([{ number: 7 }]);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
