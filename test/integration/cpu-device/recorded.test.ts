import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findToolkit } from '../../../src/toolchain/find.js';
import { openNotebook } from '../../support/notebook.js';
import { flags, recordingOf, subjects } from './subjects.js';

process.env.ICUDA_DEVICE = 'cpu';

test.for(Object.keys(subjects))('%s prints what it printed on an H200', async (name, { skip }) => {
  const { version } = await findToolkit();
  skip(name === 'runtime' && version.startsWith('12.'), 'recorded with CUDA 13, whose codes for a bad launch differ');
  const notebook = openNotebook();
  await notebook.run(`%flags ${flags.join(' ')}`);
  const { stdout, error } = await notebook.attempt(subjects[name]);
  // That one makes every mistake on purpose.
  if (name !== 'runtime') expect(error?.traceback.join('\n')).toBeUndefined();
  expect(stdout).toBe(readFileSync(recordingOf(name), 'utf8'));
});
