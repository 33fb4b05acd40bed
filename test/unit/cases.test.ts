// The cases check something only if their rules are read, and their folder is run.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/paths.js';
import { parseCase, readCase } from '../support/case-file.js';

test.for(readdirSync(packagePath('test/cases')))('%s/ is run, and each of its cases expects something', (folder) => {
  const runner = readFileSync(packagePath('test/integration/cases', `${folder}.test.ts`), 'utf8');
  expect(runner).toContain(`testCases('${folder}')`);
  const expectsNothing = (name: string) =>
    readCase(packagePath('test/cases', folder, name)).every(({ wanted }) =>
      [...'>=~!_-'].every((mark) => wanted(mark).length === 0),
    );
  expect(readdirSync(packagePath('test/cases', folder)).filter(expectsNothing)).toEqual([]);
});

test.for(['//~', '//_ ', '//!', '//! Race 1', '//< 3', '  //= 3', '//@ CPU', '//@ gpu', '//! Race\n//! SIGSEGV'])(
  'the rule %j is refused',
  (rule) => expect(() => parseCase(`f();\n${rule}\n`)).toThrow(/malformed|only one error/),
);
