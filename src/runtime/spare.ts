import type { Worker } from './worker.js';

/** Keeps one worker ready, since a device context takes longer to make than a cell takes to build. */
export class Spare {
  private held: { key: string; worker: Promise<Worker> } | undefined;

  /** `key` stands for all that a process reads only as it starts. */
  prepare(key: string, start: () => Promise<Worker>): void {
    if (this.held?.key === key) return;
    this.dispose();
    this.held = { key, worker: start() };
    // Whoever takes it starts another, and meets the same trouble.
    this.held.worker.catch(() => undefined);
  }

  async take(key: string, start: () => Promise<Worker>): Promise<Worker> {
    if (this.held?.key !== key) this.dispose();
    const held = this.held;
    this.held = undefined;
    const worker = await held?.worker.catch(() => undefined);
    return worker?.isAlive ? worker : start();
  }

  dispose(): void {
    this.held?.worker.then(
      (worker) => worker.kill(),
      () => undefined,
    );
    this.held = undefined;
  }
}
