// Follows the processes of one worker and its snapshots, through their parent in native/worker/supervisor.cpp.
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { signalName } from '../base/process-group.js';

export type Exit = { kind: 'exited'; status: number } | { kind: 'killed'; signal: NodeJS.Signals };

/** A process that leads a process group. */
export interface Child {
  pid: number;
  exit: Promise<Exit>;
}

export function asChild(process: ChildProcess, pid: number): Child {
  const exit = once(process, 'exit').then((): Exit => {
    const { signalCode: signal, exitCode } = process;
    return signal ? { kind: 'killed', signal } : { kind: 'exited', status: exitCode ?? 0 };
  });
  return { pid, exit };
}

function exitOf(status: number, signalNumber: number): Exit {
  return signalNumber ? { kind: 'killed', signal: signalName(signalNumber) ?? 'SIGKILL' } : { kind: 'exited', status };
}

export class Supervisor {
  /** The first worker, or the supervisor itself if it did not get as far as starting one. */
  readonly first: Promise<Child>;
  private readonly waiting = new Map<number, (exit: Exit) => void>();
  /** For each fork under way, the exits since it began: a process may end before its pid is known. */
  private readonly early = new Set<Map<number, Exit>>();
  private hasEnded = false;

  constructor(own: Child, report: Readable) {
    const lines = createInterface(report);
    this.first = new Promise((resolve) => {
      lines.on('line', (line) => {
        const [pid = 0, status, signal = 0] = line.split(' ').map(Number);
        if (status === undefined) resolve(this.watch(pid));
        else this.ended(pid, exitOf(status, signal));
      });
      lines.on('close', () => {
        resolve(own);
        this.hasEnded = true;
        for (const pid of this.waiting.keys()) this.ended(pid, { kind: 'killed', signal: 'SIGKILL' });
      });
    });
  }

  /** Follows the process that `fork` makes, if it makes one. */
  async follow(fork: () => Promise<number | undefined>): Promise<Child | undefined> {
    const exits = new Map<number, Exit>();
    this.early.add(exits);
    const pid = await fork().finally(() => this.early.delete(exits));
    return pid === undefined || exits.has(pid) || this.hasEnded ? undefined : this.watch(pid);
  }

  private watch(pid: number): Child {
    return { pid, exit: new Promise((resolve) => this.waiting.set(pid, resolve)) };
  }

  private ended(pid: number, exit: Exit): void {
    for (const exits of this.early) exits.set(pid, exit);
    this.waiting.get(pid)?.(exit);
    this.waiting.delete(pid);
  }
}
