// Explains a fault or an overrun on a GPU when compute-sanitizer has not found its line.
import { formatCount } from '../render/units.js';
import { pointerAdvice } from './access.js';
import { adviceFor } from './advice.js';
import { argumentSentence, pointerArguments } from './arguments.js';
import { outside } from './pointer.js';
import type { Diagnosis, FailedCall, Launch, ProcessState } from './process-state.js';
import { allocationPhrase, at, diagnosis, launchName, listed, size } from './wording.js';

/** The launches that the host had not waited for, or failing that the latest. */
export function unfinishedLaunches({ launches }: ProcessState): readonly Launch[] {
  const pending = launches.filter((launch) => launch.pending);
  return pending.length ? pending : launches.slice(-1);
}

function badArgument(state: ProcessState, launch: Launch) {
  const all = pointerArguments(state, launch);
  const kinds = ['freed', 'shadow', 'host', 'null', 'unknown'];
  return kinds.map((kind) => all.find(({ pointer }) => pointer.kind === kind)).find(Boolean);
}

export function otherSuspects(launches: readonly Launch[], blamed: Launch | undefined): string | undefined {
  const others = launches.filter((launch) => launch !== blamed).slice(-4);
  const names = others.map((launch) => `${launchName(launch)}${at(launch.place, blamed?.place)}`);
  return others.length ? `It may also be ${listed(names, 'or')}, which the host had not waited for either.` : undefined;
}

export function explainUnlocatedFault(failure: FailedCall): Diagnosis {
  const { name, meaning, state } = failure;
  const suspects = unfinishedLaunches(state);
  const launch = suspects.find((suspect) => badArgument(state, suspect)) ?? suspects.at(-1);
  const argument = launch && name !== 'cudaErrorLaunchTimeout' ? badArgument(state, launch) : undefined;
  const place = launch?.place ?? failure.place;
  const what = name === 'cudaErrorLaunchTimeout' ? "was ended by the display's watchdog" : `faulted: ${meaning}`;
  const advice = argument
    ? [argumentSentence(argument, launch, place), pointerAdvice[argument.pointer.kind]]
    : [adviceFor(name)?.replace(/ The call that returns it.*/, ''), otherSuspects(suspects, launch)];
  return diagnosis(name, place, `${launchName(launch)} ${what}`, ...advice);
}

/** Explains a write to an allocation's guard bytes. `changed` holds their offsets from `base`. */
export function explainOverrun(state: ProcessState, base: bigint, changed: readonly number[]): Diagnosis {
  const allocation = state.allocations.find((one) => one.base === base && !one.freed);
  const isGiven = (launch: Launch) =>
    pointerArguments(state, launch).some(({ pointer }) => 'allocation' in pointer && pointer.allocation === allocation);
  const given = state.launches.filter(isGiven);
  const launch = given.at(-1) ?? state.launches.at(-1);
  const place = launch?.place;
  const first = changed.find((offset) => offset >= 0) ?? changed[0] ?? 0;
  const where = allocation
    ? `${outside(allocation, base + BigInt(first))} ${allocationPhrase(allocation, place)}`
    : 'outside an allocation';
  return diagnosis(
    'OutOfBounds',
    place,
    `${given.length === 1 ? launchName(launch) : 'a kernel'} wrote ${where}`,
    `At least ${size(changed.length)} outside it changed, from byte ${formatCount(first)} on. Check the index and its guard.`,
    given.length > 1 && `It was given to ${listed([...new Set(given.map(launchName))])}.`,
  );
}

/** A warning, if the latest launch was given a pointer to freed memory. */
export function freedArgumentRemark(state: ProcessState): string | undefined {
  const launch = state.launches.at(-1);
  const argument = pointerArguments(state, launch).find(({ pointer }) => pointer.kind === 'freed');
  return argument && `${argumentSentence(argument, launch)} ${pointerAdvice.freed}`;
}
