import type { Device } from '../../../device/device.js';
import { quote } from 'shlex';

/** One call of a command that icuda shims, such as nvcc. */
export interface ToolCall {
  args: readonly string[];
  cwd: string;
  device(): Promise<Device>;
  /** The real program of this name on the caller's PATH. */
  find(name: string): string | undefined;
  note(text: string): void;
  /** Asks for the timing table, even where `%config` has turned it off. */
  showTimings(): void;
}

/** Resolves to the bash commands that carry the call out, in the caller's own process. */
export type Tool = (call: ToolCall) => string | Promise<string>;

export function exec(...argv: readonly string[]): string {
  return `exec ${argv.map(quote).join(' ')}`;
}

export function say(text: string): string {
  return `printf '%s\\n' ${quote(text)}`;
}

export function refuse(text: string, status = 1): string {
  return `${say(text)} >&2; exit ${status}`;
}
