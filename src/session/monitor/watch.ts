// Explains what the processes of one notebook did.
import { speedNotes } from '../../diagnose/notes.js';
import type { GpuDevice } from '../../device/gpu/probe.js';
import { renderNote } from '../../render/note.js';
import { renderTimings } from '../../diagnose/timing-table.js';
import type { Toolkit } from '../../toolchain/types.js';
import { RunMonitor } from './run-monitor.js';
import type { CellWatch, Subject } from './types.js';

export interface WatchOptions {
  toolkit: Toolkit;
  /** Undefined on the CPU device. */
  gpu: GpuDevice | undefined;
}

export class Watch {
  /** Each kernel's mean time in the last table that showed it. */
  private readonly means = new Map<string, number>();

  constructor(private readonly options: WatchOptions) {}

  /** For every process that is watched. */
  environment(): Record<string, string> {
    return this.options.gpu ? {} : { ICUDA_TIMER: 'off', ICUDA_GUARDS: 'off' };
  }

  begin(subject: Subject): CellWatch {
    const { toolkit, gpu } = this.options;
    const follower = new RunMonitor(toolkit, subject);
    return {
      handlers: follower.handlers,
      context: follower.context,
      finish: async (ending) => {
        const { timings, notes, ...verdict } = await follower.finish(ending);
        const remarks = [...notes, ...(timings && gpu ? speedNotes(timings, gpu.watchdog) : [])];
        return {
          ...verdict,
          notes: remarks.map((text) => renderNote(text, 'warning')),
          table: (footer) => {
            if (!timings) return undefined;
            const table = renderTimings(timings, this.means, gpu?.name ?? 'the GPU', footer);
            for (const { name, seconds, calls } of timings.rows) this.means.set(name, seconds / calls);
            return table;
          },
        };
      },
    };
  }
}
