// Rewrites recorded/ on a machine with a GPU: `npx tsx test/integration/cpu-device/record.ts`.
// KERNELS sets how many random kernels.
import { execFile } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { flags, recordingOf, subjects } from './subjects.js';

const cwd = await mkdtemp(join(tmpdir(), 'icuda-record-'));
const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, { cwd });

async function record([name, source]: [string, string]) {
  await writeFile(join(cwd, `${name}.cu`), source);
  const libraries = name === 'libraries' ? ['-lcublas', '-lcurand'] : [];
  await run('nvcc', '-std=c++17', '-O2', ...flags, `${name}.cu`, '-o', name, ...libraries);
  await writeFile(recordingOf(name), (await run(`./${name}`)).stdout);
}

for (const result of await Promise.allSettled(Object.entries(subjects).map(record))) {
  if (result.status === 'fulfilled') continue;
  console.error(result.reason);
  process.exitCode = 1;
}
await rm(cwd, { recursive: true });
