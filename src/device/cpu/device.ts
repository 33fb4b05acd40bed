// The CPU device as the session sees it: a folder of stand-in libraries, and answers to what they ask.
import { createHash } from 'node:crypto';
import { Failure } from '../../base/failure.js';
import { renderCpuProgress } from './progress.js';
import { renderNote } from '../../render/note.js';
import type { Toolkit } from '../../toolchain/types.js';
import type { NativeMessage, MessageContext, MessageHandlers, Reply } from '../../runtime/protocol/message.js';
import {
  activity,
  type CpuActivity,
  functionRequest,
  otherNumbers,
  progress,
  remark,
} from '../../runtime/protocol/cpu-device.js';
import { explainOperand, readFinding } from './findings.js';
import { buildLibraries } from './libraries.js';
import { Locations } from './locations.js';
import { Module } from './module.js';
import { UnsupportedPtx } from './ptx/types.js';
import { readTrace, type Trace, tracedLaunch, type TracedLaunch } from '../../features/access/trace.js';

export { renderCpuActivity } from './activity-table.js';
export type { CpuActivity };

export interface CpuOptions {
  /** Also look for races, uninitialised reads and misused barriers. */
  sanitize?: boolean;
  /** Ask before each launch whether to record what it touches. See `tracing`. */
  trace?: boolean;
}

function unsupported(what: string): Failure {
  return new Failure('Unsupported', `the CPU device does not support ${what}`);
}

/** Serves any number of processes, and lowers each function once for all of them. */
export class CpuDevice {
  private readonly locations = new Locations();
  private readonly modules: Module[] = [];
  private readonly modulesByContent = new Map<string, Module>();
  private readonly rows: CpuActivity['rows'] = [];

  /** The folder with the stand-ins for libcudart, libcublas and libcurand. */
  private constructor(readonly libraryDir: string) {}

  /** Builds the native parts, unless they are in the cache. */
  static async prepare(toolkit: Toolkit): Promise<CpuDevice> {
    return new CpuDevice(await buildLibraries(toolkit));
  }

  /** The variables that make a process use this device. */
  environment({ sanitize, trace }: CpuOptions = {}): Record<string, string> {
    return {
      LD_LIBRARY_PATH: [this.libraryDir, process.env.LD_LIBRARY_PATH].filter(Boolean).join(':'),
      ...(sanitize && { ICUDA_CPU_SANITIZE: '1' }),
      ...(trace && { ICUDA_CPU_TRACE: '1' }),
    };
  }

  readonly handlers: MessageHandlers = {
    'cpu.module': (fact, context) => this.load(fact, context),
    'cpu.function': ({ fields }) => {
      const { module, index } = functionRequest.parse(fields);
      return this.modules[module]?.describeFunction(index);
    },
    // A replay gives no answer, since only the cell that follows it is to be checked.
    'cpu.checking': () => [1],
    'cpu.finding': (fact, context) => void context.report(readFinding(fact.fields, this.locations), fact),
    'cpu.unsupported': (fact, context) => void context.fail(unsupported(remark.parse(fact.fields).what), fact),
    'cpu.bad-operand': (fact, context) => void context.fail(explainOperand(fact.fields), fact),
    'cpu.other-numbers': ({ fields }, context) => {
      const { what, close } = otherNumbers.parse(fields);
      const text = close
        ? `On the CPU device, the numbers from ${what} differ from a GPU's in their last digits.`
        : `On the CPU device, ${what} gives other numbers than on a GPU, unless the generator is the default one.`;
      return void context.emit({ kind: 'display', id: 'cpu-other-numbers', data: renderNote(text) });
    },
    'cpu.progress': ({ fields }, context) =>
      void context.emit({ kind: 'display', id: 'cpu-progress', data: renderCpuProgress(progress.parse(fields)) }),
    'cpu.activity': ({ fields }) => void this.rows.push(...activity.parse(fields).rows),
  };

  /** What the device has done since this was last called, if anything. */
  takeActivity(): CpuActivity | undefined {
    const rows = this.rows.splice(0);
    return rows.length > 0 ? { rows } : undefined;
  }

  /** Handlers for a process with `trace` set. `choose` gives the number of the block to follow, if the launch is wanted. */
  tracing(choose: (launch: TracedLaunch) => number | undefined, take: (trace: Trace) => void): MessageHandlers {
    return {
      'cpu.launching': ({ fields }) => [choose(tracedLaunch.parse(fields)) ?? []].flat(),
      'cpu.trace': (fact, context) => void take(readTrace(fact, context, this.modules, this.locations)),
    };
  }

  private load(fact: NativeMessage, context: MessageContext): Reply {
    const key = createHash('sha256').update(fact.payload).digest('hex');
    try {
      let module = this.modulesByContent.get(key);
      if (!module) this.modules.push((module = new Module(this.modules.length, fact.payload, this.locations)));
      this.modulesByContent.set(key, module);
      return module.describe();
    } catch (error) {
      if (!(error instanceof UnsupportedPtx)) throw error;
      context.fail(unsupported(error.message), fact);
      return [];
    }
  }
}
