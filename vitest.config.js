import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  // The limits only end a hang: many tests wait for nvcc, and none of them measures time.
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    env: { ICUDA_STRICT: '1' },
    // One more than there are cores, since some tests wait for a time limit or for a server.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
