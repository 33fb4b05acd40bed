// What the builder does when the fast build throws.
import { beforeEach, expect, test, vi } from 'vitest';
import { usageError } from '../../../src/base/failure.js';
import { Builder } from '../../../src/toolchain/builder.js';
import { FastBuildUnsupported } from '../../../src/toolchain/fast/errors.js';
import { FastBuilder } from '../../../src/toolchain/fast/fast-builder.js';
import { newFolder, toolkit, unit } from './fakes.js';

vi.mock('../../../src/toolchain/plain.js', () => ({
  buildWithNvcc: async () => ({ ok: false, messages: [{ text: 'from nvcc' }] }),
}));
vi.mock('../../../src/toolchain/prune.js', () => ({ pruneCache: async () => {} }));
beforeEach(() => void vi.stubEnv('ICUDA_CACHE', newFolder()));

function buildMeeting(error: Error, strict: string | undefined) {
  vi.stubEnv('ICUDA_STRICT', strict);
  vi.spyOn(FastBuilder.prototype, 'build').mockRejectedValue(error);
  return new Builder(toolkit).build(unit, undefined, false);
}

const fellBack = ({ message }: Error) => ({
  method: 'plain',
  messages: [{ text: 'from nvcc' }],
  fallback: expect.stringContaining(message),
});
const bug = new TypeError('x is not a function');

test('an unexpected exception fails the build under ICUDA_STRICT', async () => {
  await expect(buildMeeting(bug, '1')).rejects.toBe(bug);
});

test('an unexpected exception falls back to nvcc for users', async () => {
  expect(await buildMeeting(bug, undefined)).toMatchObject(fellBack(bug));
});

test.for([
  new FastBuildUnsupported('a flag needs nvcc'),
  usageError('the cache cannot be written'),
  Object.assign(new Error('no space left'), { code: 'ENOSPC', syscall: 'write' }),
])('an expected error falls back even under ICUDA_STRICT: $message', async (error) => {
  expect(await buildMeeting(error, '1')).toMatchObject(fellBack(error));
});
