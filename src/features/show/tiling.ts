// Divides an array into boxes of elements, one for each pixel of its picture.
import { product, threeSizes } from './array.js';

type Sizes = [depth: number, rows: number, columns: number];

export interface Tiling {
  sizes: Sizes;
  /** The elements in one tile. Those at the far edges may have fewer. */
  tile: Sizes;
  /** How many tiles there are. */
  grid: Sizes;
}

/** The smallest tiles that keep within `maxGrid` along each dimension, and within `budget` in all. */
export function tilingOf(shape: readonly number[], maxGrid: Sizes, budget = Infinity): Tiling {
  const sizes = threeSizes(shape);
  const each = (pick: (i: 0 | 1 | 2) => number): Sizes => [pick(0), pick(1), pick(2)];
  const tile = each((i) => Math.ceil(sizes[i] / maxGrid[i]));
  for (;;) {
    const grid = each((i) => Math.ceil(sizes[i] / tile[i]));
    if (product(grid) <= Math.max(budget, grid[0])) return { sizes, tile, grid };
    const finer = grid[1] > grid[2] ? 1 : 2;
    tile[finer] = Math.ceil(tile[finer] * 1.05);
  }
}

export const tileCount = (tiling: Tiling) => product(tiling.grid);

/** How many elements each tile holds. */
export function tileSizes(tiling: Tiling): Float64Array {
  const along = (i: 0 | 1 | 2) =>
    Array.from({ length: tiling.grid[i] }, (_, at) => Math.min(tiling.tile[i], tiling.sizes[i] - at * tiling.tile[i]));
  const [rows, columns] = [along(1), along(2)];
  const sizes = new Float64Array(tileCount(tiling));
  let next = 0;
  for (const depth of along(0)) {
    for (const height of rows) {
      for (const width of columns) sizes[next++] = depth * height * width;
    }
  }
  return sizes;
}
