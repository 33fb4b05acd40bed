import { logIgnored } from '../base/log.js';
import type { Worker } from './worker.js';

/** Keeps one worker ready, since a device context takes longer to make than a cell takes to build. */
export class SpareWorker {
  private held: { key: string; worker: Promise<Worker> } | undefined;

  /** `key` identifies the device and environment, which a process reads only as it starts. */
  prepare(key: string, start: () => Promise<Worker>): void {
    if (this.held?.key === key) return;
    this.dispose();
    this.held = { key, worker: start() };
    // The cell that takes it starts another, and reports the same error.
    this.held.worker.catch(logIgnored('starting the spare worker'));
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
