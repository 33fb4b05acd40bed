// Resident tools have their files' paths in their arguments, so a set of them always builds under the same path.
import { randomBytes } from 'node:crypto';
import { cachePath } from '../../base/paths.js';
import type { Ran } from '../run.js';
import { makePrivate, removeScratch } from '../store.js';
import { type Launch, Resident } from './resident.js';

/** Such as one for programs and one for fragments. */
const residentsPerStep = 2;
/** Resident tools hold some tens of megabytes each. Only parallel builds need more than one workshop. */
const idleMilliseconds = { last: 900_000, others: 3000 };

/** Serves one build at a time. Its folder exists only during a build. */
export class Workshop {
  readonly folder = cachePath('scratch', `w${randomBytes(6).toString('hex')}`);
  /** By step, and then by all that the tool has seen before it pauses. The one used last comes last. */
  private readonly residents = new Map<string, Map<string, Resident>>();

  /** `seen` stands for whatever the tool reads before it pauses. */
  run(step: string, library: string, launch: Launch, seen: string): Promise<Ran> {
    const identity = JSON.stringify([launch, seen]);
    const own = this.residents.get(step) ?? new Map<string, Resident>();
    const known = own.get(identity);
    const resident = known?.isAlive ? known : new Resident(library, launch);
    own.delete(identity);
    this.residents.set(step, own.set(identity, resident));
    for (const [oldest, old] of [...own].slice(0, -residentsPerStep)) {
      old.dispose();
      own.delete(oldest);
    }
    return resident.run();
  }

  /** Kills the tools that are running now. Their runs fail. */
  halt(): void {
    for (const resident of this.all()) if (resident.isBusy) resident.dispose();
  }

  /** Ends a build. False if something of it is left, which the next must not meet. */
  clear(): boolean {
    this.halt();
    return removeScratch(this.folder);
  }

  dispose(): void {
    for (const resident of this.all()) resident.dispose();
  }

  private all(): Resident[] {
    return [...this.residents.values()].flatMap((own) => [...own.values()]);
  }
}

export class Workshops {
  /** The one used last comes last. */
  private readonly idle: Workshop[] = [];
  private timers: NodeJS.Timeout[] = [];
  private isDisposed = false;

  /** Lends a workshop with an empty folder, from which files can be renamed into the cache. */
  async lend<T>(work: (workshop: Workshop) => Promise<T>): Promise<T> {
    const workshop = this.idle.pop() ?? new Workshop();
    try {
      makePrivate(workshop.folder);
      return await work(workshop);
    } finally {
      this.takeBack(workshop);
    }
  }

  dispose(): void {
    this.isDisposed = true;
    this.keep(0);
  }

  private takeBack(workshop: Workshop): void {
    if (!workshop.clear() || this.isDisposed) return workshop.dispose();
    this.idle.push(workshop);
    this.timers.forEach(clearTimeout);
    this.timers = [
      setTimeout(() => this.keep(1), idleMilliseconds.others).unref(),
      setTimeout(() => this.keep(0), idleMilliseconds.last).unref(),
    ];
  }

  private keep(count: number): void {
    for (const workshop of this.idle.splice(0, this.idle.length - count)) workshop.dispose();
  }
}
