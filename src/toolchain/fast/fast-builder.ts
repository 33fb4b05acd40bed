// Builds a unit in a fraction of nvcc's time if that can be done with certainty, and sees to it that next time it can.
import { existsSync, readdirSync } from 'node:fs';
import { cachePath } from '../../base/paths.js';
import type { Job, Outcome, Request } from '../job.js';
import { buildNative } from '../native.js';
import { Background, type Turn } from './background.js';
import { Catalog, type Route } from './catalog.js';
import { type Headers, Pipeline } from './pipeline.js';
import type { Order } from './prepare.js';
import { ensurePrepared, readSeal } from './prepared.js';
import { preprocessOwnCode } from './preprocess.js';
import { Refusal, Rejection, TooLean } from './refusal.js';
import { residentLibrary } from './resident.js';
import { meanwhile, Steps } from './steps.js';
import { vouchForErrors } from './vouching.js';
import { Workshops } from './workshop.js';

export interface Attempt<Kept> {
  kept: Kept;
  steps: Record<string, number>;
}

/** An order that has had no effect by now, perhaps because its process was killed, is placed again. */
const reorderMilliseconds = 120_000;

/** A device variable template may be instantiated by the library's bodies alone, and nothing would show its loss. */
const deviceVariableTemplate = /\btemplate\s*<[^;{}]*__attribute__\(\((device|constant|managed)\)\)[^;{}()=]*[;{=]/;

export class FastBuilder {
  private readonly catalog = new Catalog();
  private readonly workshops = new Workshops();
  private readonly background = new Background();
  private library: string | undefined;
  /** By entry: when it was ordered, or 0 if it has only been missed. */
  private readonly ordered = new Map<string, number>();

  /** Throws a `Refusal` if the unit is to go to plain nvcc. `keep` takes what it wants of the outcome's files. */
  async build<Kept>(job: Omit<Job, 'scratch'>, keep: (outcome: Outcome) => Kept): Promise<Attempt<Kept>> {
    const found = meanwhile(this.findRoute(job));
    // With an empty cache there is nothing to find, and looking takes a dozen processes.
    const route = readdirSync(cachePath('headers')).length > 0 ? await found : undefined;
    if (!route) throw new Refusal('its headers are not prepared yet');

    if (!this.library || !existsSync(this.library)) this.library = await buildNative(job.toolkit, residentLibrary);
    const { library } = this;
    // Each attempt starts in an empty folder.
    const attempt = (headers: Headers) =>
      this.workshops.lend(async (workshop) => {
        const steps = new Steps({ ...job, scratch: workshop.folder }, route.recipe, workshop, library);
        try {
          const code = await preprocessOwnCode(steps, route);
          const needsBodies = headers === 'lean' && deviceVariableTemplate.test(code.host);
          const made = await new Pipeline(steps, route, needsBodies ? 'sliced' : headers).build(code);
          return { kept: await steps.timed('store', () => keep(made)), steps: steps.seconds };
        } catch (error) {
          if (typeof headers === 'string' || !(error instanceof Rejection)) throw error;
          return { kept: keep({ ok: false, messages: vouchForErrors(error, job.unit.cwd) }), steps: steps.seconds };
        } finally {
          steps.stop();
        }
      });
    return attempt('lean')
      .catch((error: unknown) => (error instanceof TooLean ? attempt('sliced') : Promise.reject(error)))
      .catch((error: unknown) =>
        error instanceof Rejection ? attempt({ wholeUntil: error.judge }) : Promise.reject(error),
      );
  }

  /** Has the headers of units like this one prepared in the background. `load` reads them in if they are there. */
  async anticipate(request: Request, load: boolean): Promise<void> {
    const order = await this.catalog.orderFor(request);
    this.order(order, 'last');
    const prepared = load ? this.catalog.load(order.entry) : undefined;
    for (const side of ['host', 'device'] as const) prepared?.slicer(side);
  }

  /** Prepares a unit's headers here and now. */
  async prepare(request: Request): Promise<void> {
    const done = new Set<string>();
    // Preparing can show that the headers depend on one of the unit's macros, which then calls for others.
    for (
      let order;
      (order = (await this.catalog.survey(request)).wanted) && !done.has(order.entry);
      done.add(order.entry)
    ) {
      await ensurePrepared(order);
    }
  }

  dispose(): void {
    this.workshops.dispose();
    this.background.dispose();
  }

  /** Also orders what would serve the unit better. */
  private async findRoute(job: Request): Promise<Route | undefined> {
    const { route, wanted, best, isPeculiar } = await this.catalog.survey(job);
    const order = [wanted, best].find((it) => it && (this.ordered.has(it.entry) || (it === wanted && !isPeculiar)));
    if (order) this.order(order, 'next');
    for (const missed of [wanted, best])
      if (missed && !this.ordered.has(missed.entry)) this.ordered.set(missed.entry, 0);
    return route;
  }

  private order(order: Order, turn: Turn): void {
    const isRecent = Date.now() - (this.ordered.get(order.entry) ?? 0) < reorderMilliseconds;
    if (isRecent && !this.background.isWaiting(order)) return;
    this.ordered.set(order.entry, Date.now());
    if (!readSeal(order.entry)) this.background.add(order, turn);
  }
}
