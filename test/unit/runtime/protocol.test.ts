import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/paths.js';
import { protocolHeader } from '../../../src/runtime/protocol/header.js';

const native = readdirSync(packagePath('src'), { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.(cpp|h)$/.test(file))
  .map((file) => readFileSync(packagePath('src', file), 'utf8'))
  .join('\n');

// The other way round, a name that the table lacks does not compile.
test('the C++ uses every name in the table', () => {
  const namespaces = protocolHeader['protocol-names.h'].matchAll(/namespace (\w+) \{\n([^]*?)\n\}/g);
  const names = [...namespaces].flatMap(([, space, body]) =>
    body.split('\n').map((line) => `${space}::${/(\w+) ?[{=(]/.exec(line)[1]}`),
  );
  expect(names).toEqual(expect.arrayContaining(['kind::cudaFreedArgument', 'job::spoil', 'calls::runFragment']));
  expect(names.filter((name) => !new RegExp(`\\b${name}\\b`).test(native))).toEqual([]);
});
