// A sweep that the released commit ccdc083 saved on the CPU device, and that was interrupted after two variants.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/paths.js';
import { parseRecord } from '../../../src/features/tuning/record.js';
import { findToolkit } from '../../../src/toolchain/find.js';
import { readCase } from '../../support/case-file.js';
import { openNotebook } from '../../support/notebook.js';

process.env.ICUDA_DEVICE = 'cpu';

const text = readFileSync(packagePath('test/released/ccdc083/sweep.json'), 'utf8');
const released = JSON.parse(text);
const [setUp, sweep] = readCase(packagePath('test/released/ccdc083/sweep.cu')).map(({ code }) => code);

test('the released sweep opens with every field', () => {
  expect(parseRecord(text, 'sweep.json')).toEqual(released);
  expect(released).toMatchObject({ finished: false, cell: sweep, results: [{ status: 'ok' }, { status: 'ok' }] });
});

test('the released sweep resumes: its results are kept, and the other variants are measured', async () => {
  const { run, folder } = openNotebook();
  const file = join(folder, 'sweep.json');
  const saved = () => JSON.parse(readFileSync(file, 'utf8'));
  await run(setUp);
  // The key covers the toolkit's version. With the release's toolkit the file is used as it is, which also proves that
  // keys are computed as they were. With another, it gets the key of a fresh sweep.
  let { key } = released;
  if ((await findToolkit()).version !== released.toolkit) {
    await run(sweep);
    key = saved().key;
  }
  writeFileSync(file, text.replace(released.key, key));

  expect((await run(sweep)).text).toContain('Resumed with 2 saved results');
  const { results, ...head } = saved();
  expect(head).toMatchObject({ key, finished: true });
  expect(results.map(({ variant, status }) => [variant.BLOCK, status])).toEqual(
    released.parameters[0].values.map((value) => [value, 'ok']),
  );
  // The fastest variants are measured again at the end, and then keep their earlier median as firstMedian.
  const firstMedians = results.map(({ firstMedian, wall }) => firstMedian ?? wall.median);
  expect(firstMedians.slice(0, 2)).toEqual(released.results.map(({ wall }) => wall.median));
  for (const seconds of firstMedians.slice(2)) expect(seconds).toBeGreaterThanOrEqual(0.3);
});
