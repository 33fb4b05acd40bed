import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** A temporary folder that goes when the calling file's or suite's tests end. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'icuda-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
