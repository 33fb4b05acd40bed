import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { renderSweep } from '../../../src/features/tuning/render/sweep.js';
import { formatCsv } from '../../../src/features/tuning/csv.js';
import { formatRecord, parseRecord, ranking } from '../../../src/features/tuning/record.js';
import { SweepStore } from '../../../src/features/tuning/store.js';

// Saved by the first release. Never edit it: add a file for each new version.
const version1 = readFileSync(new URL('fixtures/sweep-v1.json', import.meta.url), 'utf8');
const saved = parseRecord(version1, 'sweep.json');

const timed = (name, median, more = {}) => {
  const summary = { count: 20, median, spread: 0.01, uncertainty: 0.005, min: median, max: median };
  return { variant: { A: name }, status: 'ok', wall: summary, device: summary, ...more };
};

test('version 1 opens, also after Windows has saved it', async () => {
  expect(saved).toEqual(JSON.parse(version1));
  expect(saved.gpu?.name).toMatch(/H[12]00/);
  expect(ranking(saved.results, saved.clock)[0].firstMedian).toBeGreaterThan(0);

  const folder = mkdtempSync(join(tmpdir(), 'icuda-sweep-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const json = join(folder, 'sweep.json');
  writeFileSync(json, `\uFEFF${version1.replaceAll('\n', '\r\n')}`);
  expect(await new SweepStore(saved.key, { json }).load()).toEqual(saved);
});

test('any text in a sweep is read back', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      const record = {
        ...saved,
        cell: text,
        flags: [text],
        results: [{ variant: { A: text }, status: 'fails', reason: text }],
      };
      expect(parseRecord(formatRecord(record), 'sweep.json')).toEqual(record);
    }),
    { seed: 8, numRuns: 100 },
  );
});

test('other files are refused by name', () => {
  expect(() => parseRecord('{"cells": []}', 'x.json')).toThrow('x.json exists, and is not a saved sweep');
  expect(() => parseRecord(version1.slice(0, 300), 'x.json')).toThrow('not a saved sweep');
  expect(() => parseRecord(version1.replace('"version": 1', '"version": 2'), 'x.json')).toThrow('a later icuda');
  expect(() => parseRecord(version1.replace('"median"', '"mean"'), 'x.json')).toThrow(
    /damaged at results\.\d+\.device\.median/,
  );
});

test('ties are with the first of a group, so they do not chain', () => {
  const ranked = ranking([timed('c', 1.03), timed('a', 1), timed('b', 1.015), timed('d', 2)], 'device');
  expect(ranked.map(({ variant, rank, isTied }) => [variant.A, rank, isTied].join())).toEqual([
    'a,1,true',
    'b,1,true',
    'c,3,false',
    'd,4,false',
  ]);
});

test('the winner is one that was measured again', () => {
  expect(ranking([timed('once', 1), timed('twice', 1.01, { firstMedian: 0.9 })], 'device')[0].variant.A).toBe('twice');
});

test('text stays text in CSV and in HTML', () => {
  const record = {
    ...saved,
    parameters: [{ name: 'A', values: ['-1', 'T<b, 2>', '-f(1)'] }],
    results: [timed('-1', 1), timed('T<b, 2>', 2), { variant: { A: '-f(1)' }, status: 'fails', reason: '=say "<b>"' }],
  };
  const lines = formatCsv(record).split('\r\n');
  expect(lines[0]).toMatch(/^A,status,rank,device_seconds,/);
  expect(lines[1]).toMatch(/^-1,ok,1,1,/);
  expect(lines[2]).toMatch(/^"T<b, 2>",ok,2,2,/);
  expect(lines[3]).toMatch(/^'-f\(1\),fails,,+"'=say ""<b>""",NVIDIA/);
  const view = {
    record,
    phase: 'finished',
    share: 1,
    seconds: 1,
    peaks: {},
    allowed: 3,
    builds: 3,
    remarks: [],
  } as const;
  const html = renderSweep(view)['text/html'];
  expect(html).toContain('=say');
  expect(html).not.toContain('<b');
});
