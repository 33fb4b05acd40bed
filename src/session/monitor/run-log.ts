// What one run of the user's code reported, in order.
import { isDeviceFault } from '../../diagnose/advice.js';
import type { DeviceFinding } from '../../runtime/protocol/finding.js';
import type { Failure } from '../../base/failure.js';
import type { NativeMessage, MessageHandlers } from '../../runtime/protocol/message.js';
import * as facts from '../../runtime/protocol/cuda.js';

type DeviceState = facts.Read<typeof facts.deviceState>;
export type CallReport = facts.Read<typeof facts.failure>;

export type Trouble =
  | { kind: 'call'; call: CallReport }
  | ({ kind: 'overrun' } & facts.Read<typeof facts.overrun>)
  | { kind: 'finding'; finding: DeviceFinding; device: DeviceState | undefined }
  /** From another part of icuda. */
  | { kind: 'failure'; failure: Failure; stack: string };

/** A command may start any number of programs, and each reports for itself. */
const mostKept = 64;

/** Under CUDA_LAUNCH_BLOCKING a launch returns its own kernel's fault, although that kernel did run. */
function withBlockingLaunch(call: CallReport): CallReport {
  const { launch, device } = call;
  if (!launch || !isDeviceFault(call.name) || device.launches.some(({ pending }) => pending)) return call;
  return { ...call, device: { ...device, launches: [...device.launches, { ...launch, pending: true }] } };
}

/** Under CUDA_LAUNCH_BLOCKING, every launch before this one has finished. */
function withLaunch(device: DeviceState, launch: facts.Read<typeof facts.launch>): DeviceState {
  const others = device.launches.filter(({ kernel, stack }) => kernel !== launch.kernel || stack !== launch.stack);
  return { ...device, launches: [...others.map((other) => ({ ...other, pending: false })), launch] };
}

export class Log {
  readonly troubles: Trouble[] = [];
  readonly clocks: facts.Read<typeof facts.clock>[] = [];
  readonly ends: facts.Read<typeof facts.end>[] = [];
  freedArgument: DeviceState | undefined;
  signal: facts.Read<typeof facts.signal> | undefined;
  exception: facts.Read<typeof facts.exception> | undefined;
  exitStack: string | undefined;
  last: facts.Read<typeof facts.last> = {};
  /** The latest launch that was announced, and the tables as they were then, if known. */
  atLaunch: facts.Read<typeof facts.launching> | undefined;

  readonly handlers: MessageHandlers = {
    'watch.failure': ({ fields }) => this.add({ kind: 'call', call: withBlockingLaunch(facts.failure.parse(fields)) }),
    'watch.overrun': ({ fields }) => this.add({ kind: 'overrun', ...facts.overrun.parse(fields) }),
    'watch.freed-argument': ({ fields }) => void (this.freedArgument ??= facts.withDevice.parse(fields).device),
    'watch.launching': ({ fields }) => this.addLaunch(facts.launching.parse(fields)),
    'watch.clock': ({ fields }) => void (this.clocks.length < mostKept && this.clocks.push(facts.clock.parse(fields))),
    'watch.end': ({ fields }) => void this.ends.push(facts.end.parse(fields)),
    'watch.signal': ({ fields }) => void (this.signal ??= facts.signal.parse(fields)),
    'watch.last': (fact) => this.addLast(fact),
    'watch.exception': (fact) => {
      this.exception ??= facts.exception.parse(fact.fields);
      return this.addLast(fact);
    },
    'watch.exit': (fact) => {
      this.exitStack = facts.withStack.parse(fact.fields).stack;
      return this.addLast(fact);
    },
  };

  add(trouble: Trouble): undefined {
    if (this.troubles.length < mostKept) this.troubles.push(trouble);
  }

  get calls(): CallReport[] {
    return this.troubles.flatMap((trouble) => (trouble.kind === 'call' ? [trouble.call] : []));
  }

  private addLaunch({ launch, device }: facts.Read<typeof facts.launching>): undefined {
    // Allocations and frees take serials too, so with no gap the earlier tables still hold.
    const earlier = this.atLaunch?.launch.serial === launch.serial - 1 ? this.atLaunch.device : undefined;
    this.atLaunch = { launch, device: device ?? (earlier && withLaunch(earlier, launch)) };
  }

  private addLast({ fields }: NativeMessage): undefined {
    this.last = { ...this.last, ...facts.last.parse(fields) };
  }
}
