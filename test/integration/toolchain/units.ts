import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, expect, vi } from 'vitest';
import { Builder } from '../../../src/toolchain/builder.js';
import { findToolkit } from '../../../src/toolchain/find.js';
import type { Build, Built, Unit } from '../../../src/toolchain/types.js';
import { scratchFolder } from '../../support/scratch.js';

export const toolkit = await findToolkit();
export const builder = new Builder(toolkit);
const folder = scratchFolder();
afterAll(() => builder.dispose());
afterEach(() => void vi.unstubAllEnvs());

export const newFolder = () => mkdtempSync(join(folder, 'f'));

/** A unit that no cache has seen, whose kernel stores `value`. */
export function unitStoring(value: string | number, more: Partial<Unit> = {}, before = ''): Unit {
  const text = `${before}\n__global__ void store(int* p) { *p = ${value}; }\n// ${randomUUID()}\n`;
  return { text, architecture: 'sm_80', flags: [], cwd: folder, anyStandardHeader: false, ...more };
}

export function succeeded(build: Build): Built {
  expect(build.ok, JSON.stringify(build.messages)).toBe(true);
  return build as Built;
}

export function storedBy(build: Build): number {
  return Number(
    /mov\.[ub]32\s+%r\d+, (\d+);|st\.global\.[ub]32\s+\S+ (\d+);/
      .exec(readFileSync(succeeded(build).ptx ?? '', 'utf8'))
      ?.slice(1)
      .join(''),
  );
}
