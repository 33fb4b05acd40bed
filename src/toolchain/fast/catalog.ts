// Finds the best prepared prelude for a unit, and knows what would be better.
import { extname, relative, resolve } from 'node:path';
import type { Request } from '../job.js';
import { presentFiles } from '../build-cache.js';
import { userFolders } from '../flags.js';
import type { Unit } from '../types.js';
import { type SortedFlags, sortFlags } from './own-flags.js';
import { choosePreludes, isForHeaders, type Prelude } from './prelude.js';
import type { Order } from './prepare.js';
import { orderFor, Prepared } from './prepared.js';
import { findRecipe, type Recipe } from './recipe.js';
import { Refusal } from './refusal.js';

/** All that the fast build needs for one unit. */
export interface Route {
  recipe: Recipe;
  flags: SortedFlags;
  prelude: Prelude;
  prepared: Prepared;
}

export interface Survey {
  /** Absent while nothing that suits the unit is prepared. */
  route?: Route;
  /** What is worth preparing for this unit now, and what would be once it turns out to be edited. */
  wanted?: Order;
  best?: Order;
  /** Whether those depend on macros of the unit's own. A sweep would ask for a set for each value, and use it once. */
  isPeculiar: boolean;
}

/** Each holds some tens of megabytes. */
const loadedAtOnce = 4;

export class Catalog {
  /** The one used last comes last. */
  private readonly loaded = new Map<string, Prepared>();

  /** `noticed` are macros that headers have been found to depend on. */
  async survey(request: Request, noticed: readonly string[] = []): Promise<Survey> {
    const { toolkit, unit } = request;
    if (unit.text.includes('__COUNTER__')) throw new Refusal('__COUNTER__ counts through the headers');
    const flags = sortFlags(unit.flags);
    const recipe = await findRecipe({ ...request, unit: { ...unit, flags: flags.general } });
    const { usable, wanted } = choosePreludes(
      unit,
      flags.macros,
      (macro) => isForHeaders(macro) || noticed.includes(macro),
    );
    const survey: Survey = { isPeculiar: noticed.length > 0 };
    for (const prelude of usable) {
      const order = orderFor(toolkit, recipe, prelude);
      const prepared = this.load(order.entry);
      if (!prepared) {
        survey.best ??= order;
        if (prelude === wanted) survey.wanted = order;
        continue;
      }
      const overlooked = prelude.passedOver.filter((macro) => prepared.noticedWords.has(macro));
      if (overlooked.length) return this.survey(request, [...noticed, ...overlooked]);
      const rival = presentFiles(unit, prepared.fileNames).find((file) => mayHide(file, unit, prepared));
      if (rival) throw new Refusal(`${rival} may take the place of a system header`);
      return { ...survey, route: { recipe, flags, prelude, prepared } };
    }
    return survey;
  }

  /** The same as a survey's `wanted` for a unit without macros of its own, at no cost in loading. */
  async orderFor(request: Request): Promise<Order> {
    return orderFor(request.toolkit, await findRecipe(request), choosePreludes(request.unit, [], isForHeaders).wanted);
  }

  load(entry: string): Prepared | undefined {
    const known = this.loaded.get(entry);
    const prepared = known && known.isCurrent() ? known : Prepared.load(entry);
    this.loaded.delete(entry);
    if (prepared) this.loaded.set(entry, prepared);
    for (const old of [...this.loaded.keys()].slice(0, -loadedAtOnce)) this.loaded.delete(old);
    return prepared;
  }
}

function mayHide(file: string, { cwd, flags }: Unit, { summary: { inputs } }: Prepared): boolean {
  const path = resolve(cwd, file);
  // The notebook's folder, which comes first, is searched only for quoted names, and those all have an extension.
  const folders = userFolders(flags).slice(extname(file) ? 0 : 1);
  const names = folders.map((folder) => `/${relative(resolve(cwd, folder), path)}`);
  return !inputs.includes(path) && inputs.some((input) => names.some((name) => input.endsWith(name)));
}
