import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { usageError } from '../../base/failure.js';
import type { MagicCall } from '../../session/magic.js';

/** The system's own words, such as `permission denied`. */
export function causeOf(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? String(error);
}

/** Writes a cell magic's body to a file, so that messages about that file point into the cell. */
export async function saveBody(path: string, { body, code, cell, notebook }: MagicCall, append = false): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await (append ? appendFile : writeFile)(path, body === '' || body.endsWith('\n') ? body : `${body}\n`);
  } catch (error) {
    throw usageError(`${path} could not be written: ${causeOf(error)}`);
  }
  if (!append) notebook.commands.wroteFile(path, cell, code.length - body.length + 1);
}
