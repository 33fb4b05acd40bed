import { renderNote } from '../../render/note.js';
import type { CellRequest } from '../../session/evaluator.js';

const saidIn = new WeakMap<CellRequest, Set<string>>();

/** Says how icuda departed from what the notebook asked for. Said twice in one cell, it shows once. */
export function remark(cell: CellRequest, text: string, details: readonly string[] = []): void {
  const said = saidIn.get(cell) ?? new Set();
  const key = [text, ...details].join('\n');
  if (said.has(key)) return;
  saidIn.set(cell, said.add(key));
  cell.emit({ kind: 'display', id: `remark ${text}`, data: renderNote(text, 'accent', details) });
}

export function print(cell: CellRequest, line: string, name: 'stdout' | 'stderr' = 'stdout'): void {
  cell.emit({ kind: 'stream', name, text: `${line}\n` });
}
