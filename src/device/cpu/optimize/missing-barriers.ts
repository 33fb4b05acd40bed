// Makes a missing __syncthreads() show, as it does on a GPU, where running warps in lockstep would hide it: a store to
// shared memory that a load can follow with no barrier between is marked to run one warp at a time.
import { isShared } from '../lower/address.js';
import { type Block, successors } from '../lower/code.js';

export function exposeMissingBarriers(blocks: Block[]): void {
  const loadFollows = new Set<Block>();
  for (let known = -1; known !== loadFollows.size;) {
    known = loadFollows.size;
    for (const block of blocks.toReversed()) {
      let follows = successors(block).some((successor) => loadFollows.has(successor));
      for (const operation of block.operations.toReversed()) {
        const { name } = operation;
        if (name.startsWith('barrier')) follows = false;
        else if (name.startsWith('load.') && isShared(operation)) follows = true;
        else if (follows && /^store\.(?!.*alone)/.test(name) && isShared(operation)) operation.name += ' alone';
      }
      if (follows) loadFollows.add(block);
    }
  }
}
