// Asks the notebook's process what it has allocated, and which variables lead there.
import type { Holding, Inventory } from '../../diagnose/process-state.js';
import { Failure } from '../../base/failure.js';
import type { CellRequest } from '../../session/evaluator.js';
import type { Notebook } from '../../session/notebook.js';
import type { Fields } from '../../runtime/protocol/message.js';
import { isUsersCall, Resolver } from '../../session/monitor/resolver.js';

export async function takeInventory(notebook: Notebook, cell: CellRequest): Promise<Inventory> {
  let report: Fields<'cuda.inventory'> | undefined;
  await notebook.commands.call(
    'listAllocations',
    [],
    { 'cuda.inventory': ({ fields }) => void (report = fields) },
    cell,
  );
  if (!report) throw new Failure('Interrupted', "the notebook's process ended before it had listed its memory");

  const { allocations, memory, limits } = report;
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
