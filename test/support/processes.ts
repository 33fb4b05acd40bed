import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';

/** Finds a process's descendants, even after they have been orphaned, by a variable that they inherit. */
export function processFamily() {
  const mark = randomUUID();
  const read = (pid: string, file: string) => {
    try {
      return readFileSync(`/proc/${pid}/${file}`, 'utf8');
    } catch {
      return '';
    }
  };
  return {
    env: { TEST_FAMILY: mark },
    /** The command lines of those that are alive. */
    living: () =>
      readdirSync('/proc')
        .filter((pid) => /^\d+$/.test(pid) && read(pid, 'environ').includes(mark))
        .map((pid) => read(pid, 'cmdline').replaceAll('\0', ' ')),
  };
}
