import { usageError } from '../base/failure.js';
import { probeGpu } from './gpu/probe.js';
import { renderNote } from '../render/note.js';
import { counted, formatSeconds } from '../render/units.js';
import { ensureToolkit } from './toolkit.js';
import type { Toolkit } from '../toolchain/types.js';
import type { CellRequest } from '../session/evaluator.js';
import { chooseGpu, Rig, wantedDevice } from './device.js';

const quietMilliseconds = 3000;

/** The notebook's device, and the CPU device beside it for what only that can do. Each is prepared once. */
export class Rigs {
  private main: Promise<Rig> | undefined;
  private emulated: Promise<Rig> | undefined;
  private found: Promise<Toolkit> | undefined;

  /** With a `model`, the toolkit and device are that one's, and are not looked for again. */
  constructor(model?: Rig) {
    if (model) this.main = Rig.prepare(model.toolkit, model.gpu, model.gpus);
  }

  toolkit(): Promise<Toolkit> {
    return (this.found ??= ensureToolkit());
  }

  /** A failure is not kept, so that the next cell finds what the user has mended. */
  current(): Promise<Rig> {
    return (this.main ??= this.prepare().catch((error: unknown) => {
      this.main = this.found = undefined;
      throw error;
    }));
  }

  async onCpu(): Promise<Rig> {
    const rig = await this.current();
    return rig.cpu ? rig : (this.emulated ??= Rig.prepare(rig.toolkit));
  }

  /** Says why it takes long, if it does, and gives way to an interrupt. */
  async for(cell: CellRequest, onCpu = false): Promise<Rig> {
    cell.signal.throwIfAborted();
    const say = (text: string) => cell.emit({ kind: 'display', id: 'setting-up', data: renderNote(text) });
    const started = performance.now();
    const timer = setTimeout(
      () => say('Setting up: icuda builds its native parts once, which can take a minute.'),
      quietMilliseconds,
    );
    let interrupt = () => {};
    const interrupted = new Promise<never>((_, reject) => (interrupt = () => reject(cell.signal.reason)));
    cell.signal.addEventListener('abort', interrupt);
    try {
      const rig = await Promise.race([onCpu ? this.onCpu() : this.current(), interrupted]);
      const waited = performance.now() - started;
      if (waited > quietMilliseconds) say(`Set up in ${formatSeconds(waited / 1000)}.`);
      return rig;
    } finally {
      clearTimeout(timer);
      cell.signal.removeEventListener('abort', interrupt);
    }
  }

  /** False if that GPU is in use already. */
  async useGpu(ordinal: number): Promise<boolean> {
    const old = await this.current();
    const gpu = old.gpus.find((candidate) => candidate.ordinal === ordinal);
    if (!gpu) throw usageError(`There is no GPU ${ordinal}: this kernel sees ${counted(old.gpus.length, 'GPU')}.`);
    if (gpu === old.gpu) return false;
    this.main = Promise.resolve(await Rig.prepare(old.toolkit, gpu, old.gpus));
    old.builder.dispose();
    return true;
  }

  dispose(): void {
    for (const rig of [this.main, this.emulated]) rig?.then(({ builder }) => builder.dispose()).catch(() => undefined);
  }

  private async prepare(): Promise<Rig> {
    const probing = wantedDevice() === 'cpu' ? undefined : probeGpu();
    const [toolkit, probe] = await Promise.all([this.toolkit(), probing]);
    return Rig.prepare(toolkit, probe && chooseGpu(probe), probe?.status === 'ok' ? probe.devices : []);
  }
}
