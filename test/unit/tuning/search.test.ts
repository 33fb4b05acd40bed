import { expect, test } from 'vitest';
import { readRecording, spaces } from '../../../bench/tuning/spaces.js';
import { drawAtRandom, Search, seededRandom } from '../../../src/features/tuning/search.js';
import { parseParameters, Space } from '../../../src/features/tuning/space.js';

function explore(space, times, budget, seed) {
  const search = new Search(space, [...times.keys()], seededRandom(seed));
  const seen = new Map();
  for (let batch; (batch = search.propose(seen, Math.min(8, budget - seen.size))).length > 0;) {
    for (const point of batch) {
      expect(times.has(point) && !seen.has(point)).toBe(true);
      seen.set(point, times.get(point));
    }
  }
  return [...seen.values()];
}

test.for(Object.keys(spaces))('on the recorded %s it ends nearer the best than random sampling does', (name) => {
  const { space, times } = readRecording(name);
  const best = Math.min(...times.values());
  const loss = (tried) => [...Array(20).keys()].reduce((sum, seed) => sum + Math.min(...tried(seed)) / best - 1, 0);
  const random = loss((seed) => drawAtRandom([...times.values()], 40, seededRandom(seed)));
  expect(loss((seed) => explore(space, times, 40, seed))).toBeLessThan(random);
});

test.for([Infinity, 1])('it tries every allowed point once, even if all take %d s', (seconds) => {
  const times = new Map([...Array(20).keys()].map((i) => [2 * i, seconds]));
  expect(explore(new Space(parseParameters('A=1..8 T=a,b,c,d,e')), times, 99, 1)).toHaveLength(20);
});
