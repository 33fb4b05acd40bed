// Runs clang-format over the project's C++, with the arguments given: `-i` to format, `--dry-run -Werror` to check.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../dist/base/paths.js';
import { ensureTools } from '../dist/toolchain/conda.js';

// Each major version formats a little differently.
const tools = await ensureTools({
  name: 'format',
  title: 'clang-format',
  packages: ['clang-format=22'],
  byHand: 'run clang-format 22 yourself.',
});

// Test cases and fixtures stay as their authors typed them.
const files = readdirSync(packagePath('src'), { recursive: true })
  .filter((file) => /\.(c|cpp|h|cu|cuh)$/.test(file))
  .map((file) => packagePath('src', file));
const { status } = spawnSync(join(tools, 'bin/clang-format'), [...process.argv.slice(2), ...files], {
  stdio: 'inherit',
});
process.exit(status ?? 1);
