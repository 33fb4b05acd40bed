// The fixtures are the first lines of what compute-sanitizer of CUDA 13.0 printed on an H100 for test/cases/mistakes.
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readAssertion, readSanitizerLog } from '../../../src/diagnose/sanitizer-log.js';

const logOf = (name) => readFileSync(new URL(`fixtures/sanitizer/${name}.log`, import.meta.url), 'utf8');

test.for([
  [
    'off-by-one-guard',
    6,
    {
      cause: 'invalid-access',
      thread: [232, 0, 0],
      block: [3, 0, 0],
      access: { kind: 'write', bytes: 4, address: 0x7fc8a0800fa0n },
    },
  ],
  ['far-out-of-bounds-write', 7, { cause: 'invalid-access', access: { address: 0x7fbc46440000n } }],
  ['host-pointer-to-kernel', 6, { cause: 'invalid-access', access: { kind: 'read', space: 'global' } }],
  ['missing-dynamic-shared-size', 6, { cause: 'invalid-access', access: { space: 'shared', bytes: 8 } }],
  ['misaligned-float4', 4, { cause: 'misaligned', access: { bytes: 16 } }],
  ['uninitialised-device-memory', 6, { cause: 'uninitialized-read', access: { address: 0x7f2a7c800400n } }],
  ['device-recursion-overflow', 3, { cause: 'stack-overflow' }],
  ['missing-syncthreads', 10, { cause: 'race', thread: [32, 0, 0], other: { kind: 'read', source: [{ line: 12 }] } }],
])('reads the report on %s', ([name, line, wanted]) => {
  const [{ finding }] = readSanitizerLog(logOf(name));
  expect(finding).toMatchObject(wanted);
  expect(finding.source[0]).toEqual({ file: `${name}.cu`, line });
});

test("reads the kernel's name and the lines that launched it", () => {
  const [report] = readSanitizerLog(logOf('off-by-one-guard'));
  expect(report.functions).toEqual(['evens(int *, int)']);
  expect(report.hostLines).toEqual([{ file: 'off-by-one-guard.cu', line: 13 }]);
});

test("reads an assert from the driver's words, since the sanitizer gives it no line", () => {
  expect(readSanitizerLog(logOf('device-assert'))).toEqual([]);
  const printed =
    'a.cu:6: void tally(const int *, int): block: [0,0,0], thread: [4,0,0] Assertion `c >= 0 && c < n` failed.\n';
  expect(readAssertion(printed)?.finding).toMatchObject({
    condition: 'c >= 0 && c < n',
    thread: [4, 0, 0],
    source: [{ file: 'a.cu', line: 6 }],
  });
});

test('a log that is cut short or spliced never throws', () => {
  const log = ['missing-syncthreads', 'misaligned-float4', 'uninitialised-device-memory'].map(logOf).join('');
  const place = fc.nat(log.length);
  const property = fc.property(place, place, fc.string(), (from, to, noise) => {
    for (const { finding } of readSanitizerLog(log.slice(0, from) + noise + log.slice(to)))
      expect(finding.cause).toBeTruthy();
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
