// A build slot is a fixed folder and the resident tools that work in it: their arguments contain its path.
import { randomBytes } from 'node:crypto';
import { log } from '../../base/log.js';
import { cachePath } from '../../base/paths.js';
import type { ToolResult } from '../run.js';
import { makePrivateFolder, removeScratch } from '../store.js';
import { type LaunchOptions, ResidentTool } from './resident.js';

/** Compiler processes kept alive per step: programs and fragments need different headers and flags. */
const residentsPerStep = 2;
/** How long idle slots live. Each tool holds tens of megabytes, and only parallel builds need a second slot. */
const idleMilliseconds = { last: 900_000, others: 3000 };

/** Serves one build at a time. Its folder exists only during a build. */
export class BuildSlot {
  readonly folder = cachePath('scratch', `w${randomBytes(6).toString('hex')}`);
  /** The tools by step, then by their launch options and the input that they have read. Least recently used first. */
  private readonly residents = new Map<string, Map<string, ResidentTool>>();

  /** Runs a step on a resident tool. `seen` identifies the input that the tool reads before it pauses. */
  run(step: string, library: string, launch: LaunchOptions, seen: string): Promise<ToolResult> {
    const identity = JSON.stringify([launch, seen]);
    const own = this.residents.get(step) ?? new Map<string, ResidentTool>();
    const known = own.get(identity);
    const resident = known?.isAlive ? known : new ResidentTool(library, launch);
    log('command', { command: launch.command, cwd: launch.cwd, resident: resident === known ? 'reused' : 'started' });
    own.delete(identity);
    this.residents.set(step, own.set(identity, resident));
    for (const [oldest, old] of [...own].slice(0, -residentsPerStep)) {
      old.dispose();
      own.delete(oldest);
    }
    return resident.run();
  }

  /** Kills the tools that are running now. Their runs fail. */
  killRunning(): void {
    for (const resident of this.all()) if (resident.isBusy) resident.dispose();
  }

  /** Ends a build. False if its folder could not be removed, so that the slot must not be used again. */
  clear(): boolean {
    this.killRunning();
    return removeScratch(this.folder);
  }

  dispose(): void {
    for (const resident of this.all()) resident.dispose();
  }

  private all(): ResidentTool[] {
    return [...this.residents.values()].flatMap((own) => [...own.values()]);
  }
}

export class BuildSlotPool {
  /** Least recently used first. */
  private readonly idle: BuildSlot[] = [];
  private timers: NodeJS.Timeout[] = [];
  private isDisposed = false;

  /** Runs `work` in a slot with an empty folder, from which files can be renamed into the cache. */
  async use<T>(work: (slot: BuildSlot) => Promise<T>): Promise<T> {
    const slot = this.idle.pop() ?? new BuildSlot();
    try {
      makePrivateFolder(slot.folder);
      return await work(slot);
    } finally {
      this.release(slot);
    }
  }

  dispose(): void {
    this.isDisposed = true;
    this.keep(0);
  }

  private release(slot: BuildSlot): void {
    if (!slot.clear() || this.isDisposed) return slot.dispose();
    this.idle.push(slot);
    this.timers.forEach(clearTimeout);
    this.timers = [
      setTimeout(() => this.keep(1), idleMilliseconds.others).unref(),
      setTimeout(() => this.keep(0), idleMilliseconds.last).unref(),
    ];
  }

  private keep(count: number): void {
    for (const slot of this.idle.splice(0, this.idle.length - count)) slot.dispose();
  }
}
