// Asks the notebook's process what it has allocated, and which variables lead there.
import { z } from 'zod';
import type { Holding, Inventory } from '../../diagnose/process-state.js';
import { Failure } from '../../base/failure.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Notebook } from '../../session/notebook.js';
import * as facts from '../../runtime/protocol/cuda.js';
import { isUsersCall, Resolver } from '../../session/monitor/resolver.js';

const report = z.object({
  allocations: z.array(facts.allocation.omit({ freed: true }).extend({ reached: z.boolean(), holders: z.string() })),
  memory: facts.memory.optional(),
  limits: facts.limits.optional(),
});

export async function takeInventory(notebook: Notebook, cell: CellRequest): Promise<Inventory> {
  let fields: unknown;
  const runner = await notebook.live(cell);
  await runner.call('icuda_inventory', [], cell, { 'watch.inventory': (fact) => void (fields = fact.fields) });
  if (!fields) throw new Failure('Interrupted', "the notebook's process ended before it had listed its memory");

  const { allocations, memory, limits } = report.parse(fields);
  const resolver = new Resolver((await notebook.device()).toolkit, notebook);
  const holdings = allocations
    .toSorted((a, b) => a.serial - b.serial)
    .map(async ({ reached, holders, ...allocation }): Promise<Holding> => {
      const place = await resolver.location(allocation.stack);
      // What a library allocated for itself is that library's to keep track of.
      const isLost = !reached && place !== undefined && isUsersCall(allocation.stack);
      return { allocation: { ...allocation, place }, holders: holders.split(' ').filter(Boolean), isLost };
    });
  return { holdings: await Promise.all(holdings), memory, limits };
}
