import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { packagePath } from '../../../src/base/paths.js';
import { icuda, start } from '../../support/command.js';
import { jupyterEnv } from '../headless/servers.js';
import { scratchFolder } from '../../support/scratch.js';
import { testTool } from '../../support/tools.js';

const cwd = scratchFolder();
const env = jupyterEnv(cwd);

it('passes jupyter_kernel_test', async () => {
  await icuda(['install'], { env });
  // The suite allows a reply 15 s, which on a busy machine is too little to build icuda's own C++ as well.
  writeFileSync(join(cwd, 'warm.cu'), 'printf("hello, world\\n");');
  await icuda(['run', 'warm.cu'], { cwd });

  const { status, stderr } = await start(testTool('python'), [packagePath('test/system/jupyter/conformance.py')], {
    cwd,
    env,
  }).done;
  expect(status, stderr).toBe(0);
  const skipped = [...stderr.matchAll(/^(test_\w+).* skipped /gm)].map(([, name]) => name);
  expect(skipped).toEqual(['test_clear_output', 'test_pager']);
});
