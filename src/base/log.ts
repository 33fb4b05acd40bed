// icuda's own log, for finding faults in icuda: with ICUDA_LOG=FILE, each event is appended there as a line of JSON.
import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';

/** Absolute, because helper processes inherit the variable and start in other folders. */
const file = process.env.ICUDA_LOG && (process.env.ICUDA_LOG = resolve(process.env.ICUDA_LOG));
let isWritable = Boolean(file);

function asJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  if (original instanceof Uint8Array) return `<${original.length} bytes>`;
  if (original instanceof Error) return original.stack ?? String(original);
  return typeof value === 'bigint' ? `0x${value.toString(16)}` : value;
}

export function log(event: string, fields: object = {}): void {
  if (!file || !isWritable) return;
  try {
    appendFileSync(file, `${JSON.stringify({ time: new Date(), pid: process.pid, event, ...fields }, asJson)}\n`);
  } catch (error) {
    isWritable = false;
    console.error(`icuda: ICUDA_LOG cannot be written, so nothing is logged: ${String(error)}`);
  }
}

/** Makes a `catch` handler for an error that can happen in normal use, and that the work can do without. */
export function logIgnored(during: string): (error: unknown) => undefined {
  return (error) => void log('ignored-error', { during, error });
}

/**
 * Reports an exception that means a bug in icuda, at a place that has a fall-back for users.
 * The tests set ICUDA_STRICT=1, which rethrows it, so that the fall-back cannot hide the bug from them.
 */
export function reportBug(during: string, error: unknown): void {
  log('internal-error', { during, error });
  if (process.env.ICUDA_STRICT === '1') throw error;
}
