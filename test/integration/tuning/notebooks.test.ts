import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/paths.js';
import { openNotebook } from '../../support/notebook.js';

test.for([
  ['reduction', 'wide, tuned'],
  ['sgemm', 'blocked, tuned'],
])('%s runs, and every variant that is tried is right', async ([name, label]) => {
  const { cells } = JSON.parse(readFileSync(packagePath('notebooks/tuning', `${name}.ipynb`), 'utf8'));
  const notebook = openNotebook();
  let all = '';
  for (const { source } of cells.filter(({ cell_type }) => cell_type === 'code')) {
    // Each variant of the search is a build of its own.
    all += (await notebook.run(source.join('').replace(/--budget \d+/, '--budget 2'))).text;
  }
  expect(all).toMatch(new RegExp(`^${label} .*×`, 'm'));
  expect(all).not.toMatch(/wrong result|faults|does not compile/);
});
