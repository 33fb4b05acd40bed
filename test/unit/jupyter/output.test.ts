import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { Collector } from '../../../src/headless/collector.js';
import type { Output } from '../../../src/headless/notebook.js';
import { CellOutput } from '../../../src/jupyter/output.js';
import type { CellEvent } from '../../../src/session/evaluator.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const out = (text: string): CellEvent => ({ kind: 'stream', name: 'stdout', text });
const err = (text: string): CellEvent => ({ kind: 'stream', name: 'stderr', text });
const show = (text: string, id?: string): CellEvent => ({ kind: 'display', id, data: { 'text/plain': text } });
const clear: CellEvent = { kind: 'clear', wait: true };

/** Emits `step(i)` once a millisecond. Gives the messages sent, and the texts that a client is left with. */
function play(steps: number, step: (i: number) => CellEvent[], ending: CellEvent[] = []) {
  const sent: { at: number; type: string; bytes: number }[] = [];
  const outputs: Output[] = [];
  const collector = new Collector(outputs, () => {});
  const output = new CellOutput((type, content) => {
    // Measured on a real message: its headers, signature and topic come to a little under this.
    sent.push({ at: Date.now(), type, bytes: Buffer.byteLength(JSON.stringify(content)) + 600 });
    collector.accept(type, content);
  }, 1);
  for (let i = 0; i < steps; i++) {
    for (const event of step(i)) output.add(event);
    vi.advanceTimersByTime(1);
  }
  for (const event of ending) output.add(event);
  output.flush();
  const texts = outputs.map((item) =>
    'text' in item ? item.text : 'data' in item ? String(item.data['text/plain']) : '',
  );
  return { sent, texts };
}

describe("a cell stays under the server's limits, and its last output arrives, when it emits", () => {
  it.each<[string, (i: number) => CellEvent[]]>([
    ['much text', () => [out('again\n'.repeat(2000))]],
    ['control characters, which JSON makes six times as long', () => [out('\x01'.repeat(1000))]],
    ['stdout and stderr by turns', () => [out('a'), err('b'), out('c'), err('d')]],
    ['many displays', (i) => [show(`${i}`), out('x'), show(`${i}`)]],
    ['updates to many displays', (i) => [0, 1, 2].map((k) => show(`${i}`, `${(3 * i + k) % 500}`))],
    ['frames of an animation', (i) => [clear, show(`${i}`), out('x'), show('y')]],
  ])('%s', (_, step) => {
    const { sent, texts } = play(7000, step, [show('the end')]);
    for (const start of new Set(sent.map(({ at }) => at))) {
      const window = sent.filter(({ at }) => at >= start && at <= start + 3000);
      expect(window.length).toBeLessThan(3000);
      expect(window.reduce((sum, { type, bytes }) => sum + (type === 'stream' ? bytes : 0), 0)).toBeLessThan(3e6);
    }
    expect(texts.at(-1)).toBe('the end');
  });
});

it('loses nothing of two megabytes printed at once, and splits no character', () => {
  const text = `x${'😀'.repeat(500_000)}`;
  expect(play(1, () => [out(text)]).texts.join('') === text).toBe(true);
});

it('loses nothing of a steady stream, and sends it in few messages', () => {
  const { sent, texts } = play(60_000, () => [out(`${'x'.repeat(99)}\n`)]);
  expect(texts.map((text) => text.length)).toEqual([6e6]);
  expect(sent.length).toBe(1200);
});

it('keeps the start and the end of a flood, and says exactly how much lay between', () => {
  const line = (i: number) => `${i}\n`.padStart(100);
  const { texts } = play(1, () => Array.from({ length: 50_000 }, (_, i) => out(line(i))));
  const [head = '', note = '', tail = ''] = texts;
  expect([head.startsWith(line(0)), tail.endsWith(line(49_999)), tail.length % 100]).toEqual([true, true, 0]);
  expect(note).toContain(`${(5e6 - head.length - tail.length).toLocaleString('en-US')} characters`);
});

it('caps what displays leave in the notebook', () => {
  const { texts } = play(100, () => [show('x'.repeat(2e6))]);
  expect(texts.join('').length).toBeLessThan(90e6);
  expect(texts.some((text) => text.includes('Left out here'))).toBe(true);
});

it('updates a display in its place, with only the newest content of each batch', () => {
  const { sent, texts } = play(1000, (i) => [show(`${i}`, 'bar')], [out('after')]);
  expect(texts).toEqual(['999', 'after']);
  expect(sent.length).toBeLessThan(25);
});

it('lets an animation of several outputs a frame run for as long as it likes', () => {
  expect(play(30_000, (i) => [clear, out(`step ${i}`), show('image')]).texts).toEqual(['step 29999', 'image']);
});

it('shows a display again after a clear has removed it', () => {
  expect(play(100, (i) => (i === 0 ? [show('old', 'a')] : []), [clear, show('new', 'a')]).texts).toEqual(['new']);
});
