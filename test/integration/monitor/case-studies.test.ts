import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/paths.js';
import { openNotebook } from '../../support/notebook.js';

const folder = packagePath('notebooks/troubleshooting');

/** What each notebook's text says that the reader will see, in order. */
const lessons = {
  '1-oscillators': [
    /spectrum was still running/,
    /Mismatch/,
    /d_ground .* which nothing has written/,
    /within the tolerance/,
  ],
  '2-one-block': [/multiply never ran/, /identical/i, /cudaErrorLaunchTimeout/, /\(719\)/, /identical/i],
  '3-means-of-zero': [/array data takes about 16 MiB/, /means: 0, 0/, /256 TiB/, /identical|rounding/i],
  '4-only-rounding': [/The clock is read/, /rounding/i, /identical/i],
  '5-memcpy-returns-4': [
    /returns 7\d\d/,
    /multiply writes c\[/,
    /lack a sizeof/,
    /returns 0/,
    /Mismatch/,
    /identical/i,
  ],
};

test.for(Object.entries(lessons))('%s shows its mistakes and their fixes', async ([name, wanted], context) => {
  const notebook = openNotebook(context.onTestFinished);
  copyFileSync(join(folder, 'ground-motion.txt'), join(notebook.folder, 'ground-motion.txt'));
  const { cells } = JSON.parse(readFileSync(join(folder, `${name}.ipynb`), 'utf8'));
  let text = '';
  for (const { cell_type, source } of cells)
    if (cell_type === 'code') text += (await notebook.run(source.join(''))).text;
  expect(text).toMatch(new RegExp(wanted.map(({ source }) => `(?:${source})`).join('[^]*'), 'i'));
});
