// Which lane holds which element of a matrix, as on sm_80 and sm_90.
import type { PtxType } from '../ptx/types.js';

export type Role = 'a' | 'b' | 'c';

export interface Shape {
  m: number;
  n: number;
  k: number;
}

/** A row and a column. */
export type Position = readonly [number, number];

/** In register r, lane 4g + t holds `perRegister` elements, from `origins[r] + g·group + t·thread` on, `step` apart. */
export interface Fragment {
  origins: Position[];
  group: Position;
  thread: Position;
  step: Position;
  perRegister: number;
}

const transpose = ([row, column]: Position): Position => [column, row];

function transposed({ origins, group, thread, step, perRegister }: Fragment): Fragment {
  return {
    origins: origins.map(transpose),
    group: transpose(group),
    thread: transpose(thread),
    step: transpose(step),
    perRegister,
  };
}

/** Covers a matrix with tiles of 8 rows, in which each lane has `run` neighbours in a row. */
function tiled(rows: number, columns: number, run: number, perRegister: number, columnsFirst = false): Fragment {
  const tiles: Position[] = [];
  for (let column = 0; column < columns; column += 4 * run)
    for (let row = 0; row < rows; row += 8) tiles.push([row, column]);
  if (columnsFirst) tiles.sort((a, b) => a[0] - b[0]);
  const origins = tiles.flatMap(([row, column]) =>
    Array.from({ length: run / perRegister }, (_, i): Position => [row, column + i]),
  );
  return { origins, group: [1, 0], thread: [0, run], step: [0, 1], perRegister };
}

/** The layout of a matrix operand. Where a type has more registers than it needs, the later ones repeat the earlier. */
export function fragmentOf(role: Role, { m, n, k }: Shape, type: PtxType): Fragment {
  // This shape is computed as the transpose of 32×8.
  if (m === 8 && n === 32)
    return transposed(fragmentOf(role === 'c' ? role : role === 'a' ? 'b' : 'a', { m: n, n: m, k }, type));
  const perRegister = Math.max(1, 32 / type.bits);
  if (role === 'a') return tiled(m, k, perRegister, perRegister);
  if (role === 'b') return transposed(tiled(n, k, perRegister, perRegister, true));
  return tiled(m, n, 2, perRegister);
}
