import { digest } from '../../../language/syntax/cell.js';
import type { CellRequest } from '../../../session/evaluator.js';
import type { Notebook } from '../../../session/notebook.js';
import type { MessageHandlers } from '../../../runtime/protocol/message.js';

export interface Survey {
  /** Those that --where allows. */
  points: number[];
  /** A digest of the sizes of the notebook's arrays, and of the numbers that the cell names. */
  data: string;
}

/** Runs the fragment that source/survey.ts wrote. */
export async function survey(notebook: Notebook, cell: CellRequest, code: string): Promise<Survey> {
  const found: Survey = { points: [], data: '' };
  const handlers: MessageHandlers = {
    'tuning.survey': ({ fields: { variables, sizes }, payload }) => {
      payload.forEach((isAllowed, point) => isAllowed && found.points.push(point));
      found.data = digest(JSON.stringify([variables, sizes]));
      return undefined;
    },
  };
  const request = { ...cell, emit() {}, input: undefined };
  const compiled = await notebook.commands.compile(code, request);
  const { failure } = await notebook.commands.runIsolated(compiled, cell, {
    inPlace: true,
    request,
    handlers,
    quiet: true,
  });
  if (failure) throw failure;
  return found;
}
