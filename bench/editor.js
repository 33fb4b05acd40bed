// How long completion and Shift-Tab take in a notebook of 500 functions, beside running a cell: `npm run bench editor`.
import { formatSeconds } from '../dist/render/units.js';
import { createSession } from '../dist/app.js';
import { describeHost, median, printTable, secondsFor, temporaryFolder } from './support/measure.js';

const target = 0.05;
const rounds = 30;

process.chdir(temporaryFolder());
const session = createSession();
let count = 0;
async function run(code) {
  const outcome = await session.execute({ code, count: ++count, signal: new AbortController().signal, emit() {} });
  if (outcome.status !== 'ok') throw new Error(outcome.evalue);
}

const functions = (count) =>
  Array.from({ length: count }, (_, i) => `int helper${i}(int x) { return x + ${i}; }\n`).join('');
const complete = (code) => async () => (await session.complete(code, code.length)).matches[0];
const inspect = (code) => () => session.inspect(code, code.length, 0);
const cases = {
  'complete a name of the notebook': complete('help'),
  'complete the CUDA API': complete('cuda'),
  'complete a member': complete('bodies[0].position.'),
  'complete at the end of 300 lines': complete(`${functions(300)}cudaMem`),
  'Shift-Tab on cudaMemcpy': inspect('cudaMemcpy'),
  'Shift-Tab on a variable': inspect('steps'),
  'baseline: run a cached cell': () => run('steps++;').then(() => true),
};

try {
  await run(`${functions(500)}struct Body { float3 position; };\nstd::vector<Body> bodies(4);\nint steps = 0;`);
  console.log(`${describeHost()}\n`);
  const rows = [];
  for (const [name, ask] of Object.entries(cases)) {
    const times = [];
    for (let round = 0; round <= rounds; round++) {
      times.push(await secondsFor(async () => (await ask()) ?? Promise.reject(new Error(`no answer: ${name}`))));
    }
    const [first, ...warm] = times;
    const misses = !name.startsWith('baseline') && median(warm) > target;
    if (misses) process.exitCode = 1;
    rows.push([name, ...[first, median(warm), Math.max(...warm)].map(formatSeconds), misses ? 'missed' : '']);
  }
  printTable(['', 'first', 'median', 'slowest', 'target'], rows);
} finally {
  await session.dispose();
}
