import { test } from 'vitest';
import { packagePath } from '../../../src/base/paths.js';
import { testReleasedNotebooks } from '../../released/ccdc083/notebooks.js';
import { expectOutput } from '../../support/run-notebook.js';

test('the tour computes, shows two errors, and has its result after them', async () => {
  const shown = [/identical in all/, /combine never ran/, /through a null pointer/, /identical in all/];
  await expectOutput(packagePath('notebooks/tour.ipynb'), shown);
});

testReleasedNotebooks('.');
