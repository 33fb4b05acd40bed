import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readNotebook, textOf } from '../../../src/headless/notebook.js';
import { packagePath } from '../../../src/base/paths.js';
import { testReleasedNotebooks } from '../../released/ccdc083/notebooks.js';
import { expectOnlyChecksFail, expectOutput } from '../../support/run-notebook.js';

const lessons = readdirSync(packagePath('notebooks/course')).filter((name) => name.endsWith('.ipynb'));

async function cellsOf(path) {
  const { cells } = await readNotebook(packagePath('notebooks/course', path));
  return cells.map((cell) => ({
    isCode: cell.cell_type === 'code',
    tag: cell.metadata.tags?.[0],
    code: textOf(cell.source),
  }));
}

test('there are six lessons', () => expect(lessons).toHaveLength(6));

test.each(lessons)('%s fails its checks alone, and its solution passes them', async (name) => {
  const [lesson, solution] = [await cellsOf(name), await cellsOf(`solutions/${name}`)];
  const common = (cells) => cells.filter(({ tag }) => tag !== 'exercise');
  expect(common(solution)).toEqual(common(lesson));
  expect(lesson.filter(({ tag }) => tag === 'check')).toHaveLength(2);

  await expectOnlyChecksFail(packagePath('notebooks/course', name));
  const verdict = /identical in all|by float rounding only/;
  await expectOutput(packagePath('notebooks/course/solutions', name), [verdict, verdict]);
});

testReleasedNotebooks('course');
testReleasedNotebooks('course/solutions');
