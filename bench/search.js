// The search of %%tune --budget beside random sampling, replayed on spaces that were measured whole on a GPU.
// It needs no GPU. `npm run bench search record [NAME...]` measures the spaces again, which does.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { drawAtRandom, Search, seededRandom } from '../dist/features/tuning/search.js';
import { startKernel } from './support/kernel.js';
import { printTable, temporaryFolder } from './support/measure.js';
import { needGpu } from './tuning/gpu.js';
import { readRecording, recordingOf, spaces } from './tuning/spaces.js';

const [seeds, batch] = [100, 8];
const budgets = [24, 40, 64];

async function record(names) {
  const { setting } = await needGpu();
  const folder = temporaryFolder();
  for (const name of names) {
    const { setUp, values, where, launch } = spaces[name];
    const kernel = await startKernel(folder);
    for (const cell of setUp()) await kernel.run(cell);
    const { seconds } = await kernel.run(
      `%%tune ${values} --where "${where}" --budget all --time 5ms --save ${name}.json\n${launch}`,
    );
    await kernel.stop();
    const { parameters, results } = JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));
    const rows = results.map(({ variant, device, status }) => [
      ...Object.values(variant),
      device ? (device.median * 1e6).toFixed(2) : status,
    ]);
    const heading = [...parameters.map(({ name }) => name), 'microseconds'];
    writeFileSync(recordingOf(name), [`# ${setting}`, heading, ...rows, ''].join('\n'));
    console.log(`${name}: ${rows.length} variants in ${seconds.toFixed(1)} s`);
  }
}

/** The times of the variants in the order in which the search tries them. */
function searched({ space, times }, random) {
  const search = new Search(space, [...times.keys()], random);
  const seen = new Map();
  while (seen.size < Math.max(...budgets))
    for (const point of search.propose(seen, batch)) seen.set(point, times.get(point));
  return [...seen.values()];
}

const sampled = ({ times }, random) => drawAtRandom([...times.values()], Math.max(...budgets), random);

function compare() {
  const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
  const rows = Object.keys(spaces).flatMap((name) => {
    const recording = readRecording(name);
    const best = Math.min(...recording.times.values());
    console.log(`${name}: ${recording.setting}`);
    const runs = [searched, sampled].map((method) =>
      Array.from({ length: seeds }, (_, seed) => method(recording, seededRandom(seed))),
    );
    return budgets.map((budget) => {
      const [ours, random] = runs.map((all) => all.map((times) => Math.min(...times.slice(0, budget)) / best - 1));
      if (mean(ours) >= mean(random)) process.exitCode = 1;
      const figures = (losses) => [
        `${(100 * mean(losses)).toFixed(1)}%`,
        `${Math.round(100 * mean(losses.map((loss) => Number(loss <= 0.02))))}%`,
      ];
      return [name, recording.times.size, budget, ...figures(ours), ...figures(random)];
    });
  });
  console.log(
    `\nHow much slower than the true best the winner is, as a mean of ${seeds} seeds, and how often it is within 2%.\n`,
  );
  printTable(['space', 'variants', 'budget', 'search', 'within 2%', 'random', 'within 2%'], rows);
}

const [command, ...names] = process.argv.slice(2);
if (command === 'record') await record(names.length ? names : Object.keys(spaces));
else compare();
