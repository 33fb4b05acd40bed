import { constants } from 'node:os';

/** Signals a process that was started detached, and all that it started. False if none of them is left. */
export function signalGroup(leader: number | undefined, signal: NodeJS.Signals | 0): boolean {
  try {
    return leader !== undefined && process.kill(-leader, signal);
  } catch {
    return false;
  }
}

export function signalName(signal: number): NodeJS.Signals | undefined {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] as NodeJS.Signals | undefined;
}
