// Runs generated notebooks, and compares what they print with nvcc's build of their final programs.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSession } from '../../../../src/app.js';
import type { Evaluator } from '../../../../src/session/evaluator.js';
import { type Cell, generate, type Sample } from './generate.js';

const standardHeaders = ['climits', 'cstdio', 'functional', 'thread', 'vector'];

/** Gives what the cells that count printed, with a line for each error and warning. */
async function run(session: Evaluator, cells: readonly Cell[]): Promise<string> {
  let output = '';
  for (const [index, { code, id, prints, crashes }] of cells.entries()) {
    const outcome = await session.execute({
      ...{ code, id, count: index + 1, signal: AbortSignal.timeout(600_000) },
      emit(event) {
        if (event.kind === 'stream' && prints) output += event.text;
        if (event.kind === 'display' && event.data['text/plain'].startsWith('Warning ('))
          output += `${event.data['text/plain']}\n`;
      },
    });
    if (outcome.status === 'error' && !crashes) output += `${outcome.traceback.join('\n')}\n`;
  }
  return output;
}

/** Lends `work` a session in a new folder with these files. */
async function inSession<T>(files: Record<string, string>, work: (session: Evaluator) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'icuda-test-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), `${text}\n`);
  const session = createSession(folder);
  try {
    return await work(session);
  } finally {
    await session.dispose();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** One build serves all, since nvcc takes longer than a notebook. A shell line runs it, so that it needs no GPU. */
async function printedByNvcc(samples: readonly Sample[]): Promise<string[]> {
  const source = [
    ...standardHeaders.map((header) => `#include <${header}>`),
    ...samples.flatMap(({ seed, program }) => [...program.definitions, `void main${seed}() {`, ...program.body, '}']),
    `int main() { setvbuf(stdout, nullptr, _IONBF, 0); ${samples.map(({ seed }) => `puts("----"); main${seed}();`).join(' ')} }`,
  ];
  const files = Object.assign({ 'all.cu': source.join('\n') }, ...samples.map(({ program }) => program.headers));
  const flags = samples.flatMap(({ program }) => program.flags).join(' ');
  const code = `!nvcc -std=c++17 -w ${flags} all.cu -o all && ./all`;
  const output = await inSession(files, (session) => run(session, [{ code, prints: true }]));
  const parts = output.split('----\n').slice(1);
  if (parts.length !== samples.length || !parts.every((part) => /^(\d+\n)+$/.test(part)))
    throw new Error(`The programs do not run:\n${output}`);
  return parts;
}

/** For each seed: its notebook as a case file, what that printed, and what it should have. */
export async function compare(seeds: readonly number[]) {
  const samples = seeds.map(generate);
  const expected = await printedByNvcc(samples);
  // They share a session, since a new one takes longer to read the headers than a notebook takes to run.
  return inSession({}, async (session) => {
    const results = [];
    for (const [i, { seed, cells }] of samples.entries()) {
      const notebook = cells.map(({ code, id }) => `${id ? `//+ ${id}\n` : ''}${code}\n`).join('// %%\n');
      const printed = await run(session, [{ code: '%reset\n%flags --clear' }, ...cells]);
      results.push({ seed, notebook, printed, expected: expected[i] });
    }
    return results;
  });
}
