// Follows one cell, and makes one diagnosis of all that it reported.
import { isDeviceFault } from '../../diagnose/advice.js';
import { callName, explainCall, statusOf } from '../../diagnose/call.js';
import { explainFault, isSurvivable } from '../../diagnose/fault.js';
import { clockNote, latePrintNote } from '../../diagnose/notes.js';
import type { Diagnosis, FailedCall } from '../../diagnose/process-state.js';
import type { Timings } from '../../diagnose/timings.js';
import { explainOverrun, explainUnlocatedFault, freedArgumentRemark } from '../../diagnose/unlocated.js';
import { at, lineOf, listed } from '../../diagnose/wording.js';
import { Failure, type Place } from '../../base/failure.js';
import { counted } from '../../render/units.js';
import type { Toolkit } from '../../toolchain/types.js';
import type { MessageContext } from '../../runtime/protocol/message.js';
import { explainEnding } from './ending.js';
import * as facts from '../../runtime/protocol/cuda.js';
import { type CallReport, Log, type Trouble } from './run-log.js';
import { isUsersCall, Resolver } from './resolver.js';
import { FaultLocator } from './locate-fault.js';
import type { Ending, Subject } from './types.js';

export interface Findings {
  failure?: Failure;
  fatal: boolean;
  usedDevice: boolean;
  notes: string[];
  timings?: Timings;
}

export function toFailure({ name, sentence, place, details }: Diagnosis): Failure {
  const callers = place && 'callers' in place ? place.callers.map((caller) => lineOf(caller, place)) : [];
  const chain = [...new Set(callers)].filter((line) => place && line !== lineOf(place, place)).slice(0, 4);
  return new Failure(name, sentence, {
    place: place && { cell: place.cell, line: place.line, text: place.text },
    details: [...(chain.length ? [`Called from ${chain.join(', from ')}.`] : []), ...details],
  });
}

function isFatal(trouble: Trouble): boolean {
  if (trouble.kind === 'call') return isDeviceFault(trouble.call.name);
  return trouble.kind === 'overrun' || (trouble.kind === 'finding' && !isSurvivable(trouble.finding));
}

/** The programs that a command starts may use libraries, which try calls and deal with the failures themselves. */
function isLibrarys(trouble: Trouble): boolean {
  return trouble.kind === 'call' && !isFatal(trouble) && !isUsersCall(trouble.call.stack);
}

/** Several programs of one command make one table. */
function mergeTimings(all: readonly Timings[]): Timings | undefined {
  const rows = new Map<string, Timings['rows'][number]>();
  for (const row of all.flatMap((timings) => timings.rows)) {
    const { calls = 0, seconds = 0, bytes = 0 } = rows.get(row.name) ?? {};
    rows.set(row.name, { ...row, calls: calls + row.calls, seconds: seconds + row.seconds, bytes: bytes + row.bytes });
  }
  return all[0] && { ...all[0], rows: [...rows.values()] };
}

export class RunMonitor {
  private readonly log = new Log();
  private readonly resolver: Resolver;
  private readonly faultLocator: FaultLocator;
  readonly handlers = this.log.handlers;

  readonly context: MessageContext = {
    emit: (event) => this.subject.emit(event),
    locate: (lines) => this.subject.locate(lines),
    fail: (failure, about) => this.log.add({ kind: 'failure', failure, ...facts.withStack.parse(about?.fields ?? {}) }),
    report: (finding, about) =>
      this.log.add({ kind: 'finding', finding, device: facts.withDevice.parse(about.fields).device }),
  };

  constructor(
    toolkit: Toolkit,
    private readonly subject: Subject,
  ) {
    this.resolver = new Resolver(toolkit, subject);
    this.faultLocator = new FaultLocator(toolkit, subject, this.resolver);
  }

  async finish(ending: Ending): Promise<Findings> {
    const { log, subject } = this;
    const troubles = log.troubles.filter((trouble) => subject.kind !== 'command' || !isLibrarys(trouble));
    const end = await explainEnding(ending, subject.kind, log, this.resolver);
    const [first] = troubles;
    const isInterrupted = end?.name === 'Interrupted';
    const unseen = !first && !end && log.freedArgument ? await this.faultLocator.underSanitizer() : undefined;
    const cause = first && !isInterrupted ? await this.explain(first) : (end ?? unseen);

    const sequel = cause && (await this.sequel(troubles, cause === end ? undefined : first, cause.place));
    const finale = end && cause !== end ? `In the end${at(end.place, cause?.place)}, ${end.sentence}.` : undefined;
    const details = [...(cause?.details ?? []), sequel, finale].filter((line) => line !== undefined);
    return {
      failure: cause && toFailure({ ...cause, details }),
      fatal: ending.kind !== 'returned' || troubles.some(isFatal) || unseen !== undefined,
      usedDevice: log.calls.length > 0 || log.ends.some(({ usedDevice, timings }) => usedDevice || timings),
      notes: cause ? [] : await this.notes(),
      timings: mergeTimings(log.ends.flatMap(({ timings }) => timings ?? [])),
    };
  }

  private async resolve(call: CallReport): Promise<FailedCall> {
    const [state, launch, place] = await Promise.all([
      this.resolver.state(call.device),
      call.launch && this.resolver.launch(call.launch),
      this.resolver.location(call.launch?.stack ?? call.stack),
    ]);
    return { ...call, state, launch, place };
  }

  private async explain(trouble: Trouble): Promise<Diagnosis> {
    const { resolver, faultLocator } = this;
    switch (trouble.kind) {
      case 'failure': {
        const { name, message, details, place } = trouble.failure;
        return { name, sentence: message, details, place: place ?? (await resolver.location(trouble.stack)) };
      }
      case 'finding': {
        const { finding } = trouble;
        const state = await resolver.state(trouble.device);
        const otherPlace = finding.cause === 'race' ? resolver.locationOf(finding.other.source) : undefined;
        return explainFault({
          finding,
          state,
          launch: state.launches.at(-1),
          place: resolver.locationOf(finding.source),
          otherPlace,
        });
      }
      case 'overrun':
        return faultLocator.improve(
          explainOverrun(await resolver.state(trouble.device), trouble.base, trouble.changed),
        );
      case 'call': {
        const call = await this.resolve(trouble.call);
        if (!isDeviceFault(call.name)) return explainCall(call);
        return (
          faultLocator.assertion(trouble.call.printed, call.state) ?? faultLocator.improve(explainUnlocatedFault(call))
        );
      }
    }
  }

  /** One line for the errors that came after the one that is explained. */
  private async sequel(troubles: readonly Trouble[], explained: Trouble | undefined, from: Place | undefined) {
    const repeats = this.log.ends.flatMap((end) => end.repeats);
    const phrases: string[] = [];
    for (const trouble of troubles) {
      if (trouble.kind !== 'call') continue;
      const more = repeats.reduce((sum, { status, count }) => sum + (status === trouble.call.status ? count : 0), 0);
      const later = more ? counted(more, 'later call') : '';
      // The call that reports a fault is itself only a consequence.
      if (trouble === explained && !isFatal(trouble)) {
        if (more) phrases.push(`${later} returned the same`);
        continue;
      }
      const call = await this.resolve(trouble.call);
      phrases.push(
        `${callName(call)}${call.call && at(call.place, from)}${later && ` and ${later}`} returned ${statusOf(call)}`,
      );
    }
    const isOverrunLater = troubles.some((trouble) => trouble !== explained && trouble.kind === 'overrun');
    if (isOverrunLater) phrases.push('a kernel wrote outside an allocation');
    return phrases.length ? `${explained ? 'Afterwards' : 'Before that'}, ${listed(phrases)}.` : undefined;
  }

  private async notes(): Promise<string[]> {
    const { log, resolver } = this;
    const notes: (string | undefined)[] = [];
    for (const { stack, launch } of log.clocks) {
      const place = await resolver.location(stack);
      if (place && !notes.length) notes.push(clockNote(await resolver.launch(launch), place));
    }
    const late = this.subject.kind === 'fragment' ? undefined : log.ends.find((end) => end.printedLate)?.printedLate;
    if (late) notes.push(latePrintNote(await resolver.launch(late)));
    if (log.freedArgument) notes.push(freedArgumentRemark(await resolver.state(log.freedArgument)));
    return notes.filter((note) => note !== undefined);
  }
}
