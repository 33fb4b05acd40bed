import { renderComparison, type LabelledRun } from '../render/timeit.js';
import type { CellRequest } from '../../../session/evaluator.js';
import type { Notebook } from '../../../session/notebook.js';

const createTables = () => new Map<string, Map<string, LabelledRun>>();

/** A label that is run again keeps its row. The table is shown once there is something to compare. */
export function enterInTable(notebook: Notebook, cell: CellRequest, name: string, run: LabelledRun): void {
  const tables = notebook.own(createTables);
  const table = (tables.get(name) ?? new Map<string, LabelledRun>()).set(run.label, run);
  tables.set(name, table);
  if (table.size > 1) cell.emit({ kind: 'display', data: renderComparison([...table.values()], run) });
}
