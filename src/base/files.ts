import { readFileSync } from 'node:fs';
import { logIgnored } from './log.js';

/** Runs a file operation, and gives undefined if it fails. A missing file is normal; other errors are logged. */
export function tryFile<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : logIgnored('a file operation')(error);
  }
}

/** A file's text, or undefined if it cannot be read. */
export const readIfThere = (path: string): string | undefined => tryFile(() => readFileSync(path, 'utf8'));
