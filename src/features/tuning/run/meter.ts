// Measures one variant in the live worker, by a conversation with native/serve.cpp, and leaves memory as it was.
import { setTimeout as sleep } from 'node:timers/promises';
import { activity, type CpuActivity } from '../../../runtime/protocol/cpu-device.js';
import { product, type ArrayView } from '../../show/array.js';
import { displayHandlers } from '../../show/handlers.js';
import type { Verdict } from '../../show/verdict.js';
import { Failure, usageError } from '../../../base/failure.js';
import { formatBytes, formatSeconds } from '../../../render/units.js';
import type { CellRequest } from '../../../session/evaluator.js';
import type { Compiled, Notebook, Runner } from '../../../session/notebook.js';
import type { MessageHandlers, Reply } from '../../../runtime/protocol/message.js';
import { Sampler, type Sampled, type StoppingRule } from '../sampler.js';
import { peaksOf, type Amounts } from '../timing.js';
import { amountsIn, hardware, readAnswer, type Answer } from './facts.js';
import { Guard } from './guard.js';
import { throttlingOf } from './throttling.js';

/** How the user wants code measured. */
export interface Method {
  isCold: boolean;
  /** Memory is put back before every run. */
  isFresh: boolean;
  hasCheck: boolean;
}

export interface Trial {
  compiled: Compiled;
  /** Which of the build's variants. */
  index: number;
  rule: StoppingRule;
  warmUpSeconds: number;
  /** One run that takes longer is a hang. */
  hangSeconds?: number;
  /** Whether what the first run prints and draws is shown. */
  isShown?: boolean;
}

export interface Measurement extends Sampled {
  amounts: Amounts;
  /** Empty on the CPU device. */
  peaks: Amounts;
  /** Of one run on the CPU device. */
  activity?: CpuActivity;
  verdict?: Verdict;
  remarks: string[];
}

/** Code that allocates and never frees may take this much before sampling stops. */
const leakLimit = 256 << 20;
/** A run this long has warmed the GPU by itself. */
const longRun = 0.25;
const coolingMilliseconds = 20;

/** What one trial has learnt so far. */
interface Notes {
  runs: number;
  /** True from a good first run until sampling has ended well. */
  isRepeating?: boolean;
  amounts: Amounts;
  verdicts: { verdict: Verdict; got: ArrayView }[];
  remarks: string[];
  rows: CpuActivity['rows'];
  peaks?: Amounts;
  sampled?: Sampled;
  failure?: Failure;
}

type Conversation<T> = AsyncGenerator<Reply, T, Answer>;

export class Meter {
  /** Whether the result had to be overwritten, since it passed the check before any code had run. */
  hasSpoiled = false;
  /** The job that does so. It holds as long as the process does. */
  private spoiling: { runner: Runner; job: Reply | undefined } | undefined;

  constructor(
    private readonly notebook: Notebook,
    private readonly cell: CellRequest,
    private readonly method: Method,
  ) {}

  /** Returns the Failure of the code itself. Throws an interrupt, or a mistake in the magic's line. */
  async measure(trial: Trial): Promise<Measurement | Failure> {
    const runner = await this.notebook.live(this.cell);
    const { gpu } = await this.notebook.device();
    const notes: Notes = { runs: 0, amounts: {}, verdicts: [], remarks: [], rows: [] };
    const guard = new Guard(this.cell.signal, trial.hangSeconds);
    const emit: CellRequest['emit'] = (event) => trial.isShown && notes.runs === 0 && this.cell.emit(event);
    const handlers = this.handlers(trial, runner, notes, guard);
    const outcome = await runner
      .run(
        trial.compiled,
        { ...this.cell, signal: guard.signal, emit, input: undefined },
        { handlers, quiet: true, once: !trial.isShown },
      )
      .finally(() => guard.dispose());

    if (this.cell.signal.aborted) throw new Failure('Interrupted', 'the measurement was interrupted');
    if (guard.hasExpired) return new Failure('Hang', `it had not ended after ${formatSeconds(trial.hangSeconds ?? 0)}`);
    const failure = notes.failure?.name === 'UsageError' ? notes.failure : (outcome.failure ?? notes.failure);
    if (failure?.name === 'UsageError') throw failure;
    if (failure) return notes.isRepeating && !this.method.isFresh ? onRepeating(failure) : failure;
    if (!notes.sampled) return new Failure('ExitStatus', 'the code ended its process');
    return {
      ...notes.sampled,
      amounts: notes.amounts,
      peaks: (gpu && notes.peaks) ?? {},
      activity: notes.rows.length > 0 ? { rows: notes.rows.map((row) => perRun(row, notes.runs)) } : undefined,
      verdict: notes.verdicts[0]?.verdict,
      remarks: notes.remarks,
    };
  }

  private handlers(trial: Trial, runner: Runner, notes: Notes, guard: Guard): MessageHandlers {
    let conversation: Conversation<void> | undefined;
    const display = displayHandlers(
      trial.isShown && !this.method.hasCheck
        ? {}
        : { onVerdict: (verdict, got) => notes.verdicts.push({ verdict, got }) },
    );
    return {
      ...display,
      'display.call': (fact, context) => {
        // The device is idle by now, and comparing large arrays is no hang.
        if (notes.runs === 0) guard.disarm();
        return display['display.call']?.(fact, context);
      },
      'cpu.activity': ({ fields }) => void notes.rows.push(...activity.parse(fields).rows),
      'tuning.amounts': ({ fields }) => {
        [notes.amounts, notes.peaks] = [amountsIn(fields), peaksOf(hardware.parse(fields))];
        return undefined;
      },
      'tuning.begin': () => [trial.index],
      'tuning.answer': async (fact) => {
        guard.disarm();
        const answer = readAnswer(fact);
        conversation ??= this.converse(trial, runner, notes, answer);
        const { done, value } = await conversation.next(answer);
        if (!done && (value[0] === 'first' || value[0] === 'sample')) guard.arm();
        return done ? undefined : value;
      },
    };
  }

  private async *converse(trial: Trial, runner: Runner, notes: Notes, { allocated }: Answer): Conversation<void> {
    const spoil = this.method.hasCheck ? yield* this.spoil(runner, notes) : undefined;
    const first = yield ['first', Number(trial.rule.clock === 'device')];
    notes.runs++;
    notes.failure = this.judge(first, notes);
    if (!notes.failure) {
      // Timing is done on the notebook's own data.
      if (spoil) yield ['restore'];
      notes.isRepeating = true;
      notes.sampled = yield* this.sample(trial, first, allocated, notes);
      notes.isRepeating = !notes.sampled;
    }
    if ((yield ['restore']).whole) return;
    notes.failure = usageError(
      'the timed code frees memory that an earlier cell allocated, so it cannot run twice',
      'Leave the cudaFree out, or allocate in the timed code too. The notebook is put back as it was.',
    );
    yield ['quit'];
  }

  /** A result left by an earlier cell would let code that writes nothing pass. */
  private async *spoil(runner: Runner, notes: Notes): Conversation<boolean> {
    let known = this.spoiling?.runner === runner ? this.spoiling : undefined;
    if (!known) {
      yield ['before'];
      const { verdict, got } = notes.verdicts.splice(0)[0] ?? {};
      const job = got?.memory.onDevice && verdict?.kind !== 'wrong' ? spoilingJob(got) : undefined;
      known = { runner, job };
      // Each build has its own copy of a `__device__` variable.
      if (got?.memory.kind !== 'symbol') this.spoiling = known;
    }
    if (!known.job) return false;
    yield known.job;
    return (this.hasSpoiled = true);
  }

  private judge(first: Answer, { verdicts }: Notes): Failure | undefined {
    if (first.failed) return cudaFailure();
    if (this.method.hasCheck && verdicts.length === 0)
      return new Failure('Mismatch', 'the code returned before its result could be checked');
    const wrong = verdicts.find(({ verdict }) => verdict.failure)?.verdict.failure;
    return wrong && this.hasSpoiled
      ? new Failure(wrong.name, wrong.message, { details: [...wrong.details, '', spoilingRemark] })
      : wrong;
  }

  private async *sample(
    trial: Trial,
    first: Answer,
    allocated: number,
    notes: Notes,
  ): Conversation<Sampled | undefined> {
    const throttling = await throttlingOf(this.notebook);
    const sampler = new Sampler(trial.rule);
    const { isCold, isFresh } = this.method;
    let isWarm = trial.warmUpSeconds === 0 || (first.samples[0]?.device ?? 0) > longRun;
    let seconds = isWarm ? sampler.nextBatch() : trial.warmUpSeconds;
    for (; seconds !== undefined && !this.cell.signal.aborted; seconds = sampler.nextBatch()) {
      const started = performance.now();
      const batch = yield ['sample', Math.round(seconds * 1e6), allocated + leakLimit, Number(isCold), Number(isFresh)];
      notes.runs += batch.samples.length;
      if (batch.failed) return void (notes.failure = cudaFailure());
      if (batch.flushed === false)
        return void (notes.failure = usageError('the GPU has no memory left to flush its cache with'));

      const reasons = await throttling();
      if (reasons.length > 0) await sleep(coolingMilliseconds);
      const hasLeaked = batch.allocated > allocated + leakLimit;
      if (isWarm || hasLeaked) sampler.add(batch.samples, (performance.now() - started) / 1000, reasons);
      isWarm = true;
      if (!batch.exact) notes.remarks = [eventsRemark];
      if (hasLeaked) {
        notes.remarks.push(
          `Sampling stopped early: the code has allocated ${formatBytes(batch.allocated - allocated)} and not freed it.`,
        );
        break;
      }
    }
    return sampler.result();
  }
}

export const spoilingRemark =
  'The result was right before the code ran, so it was overwritten first. If the code reads it, or writes only part, reset it in an earlier cell.';

const eventsRemark =
  'CUPTI is not available, so device time is from events: each kernel and copy seems a few microseconds longer than it is.';

/** The watch has more to say, unless `%config` has made its failures warnings. */
const cudaFailure = () => new Failure('cudaErrorUnknown', 'a CUDA call failed');

function onRepeating(failure: Failure): Failure {
  const hint = 'The first run went well. If each run needs the data as it was, add --fresh.';
  return new Failure(failure.name, failure.message, { place: failure.place, details: [...failure.details, hint] });
}

function spoilingJob({ memory, shape, stride, rowPitch }: ArrayView): Reply {
  return ['spoil', memory.address, rowPitch, (shape.at(-1) ?? 0) * stride, product(shape.slice(0, -1))];
}

function perRun(row: CpuActivity['rows'][number], runs: number): CpuActivity['rows'][number] {
  const share = (total: number) => Math.round(total / runs);
  const work = { calls: share(row.calls), seconds: row.seconds / runs };
  if (!('counts' in row)) return { ...row, ...work, bytes: share(row.bytes) };
  const counts = Object.fromEntries(Object.entries(row.counts).map(([name, total]) => [name, share(total)]));
  return { ...row, ...work, threads: share(row.threads), counts: { ...row.counts, ...counts } };
}
