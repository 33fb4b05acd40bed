// Orders basic blocks so that diverged lanes reconverge. The executor runs the earliest path first, so a block must
// come after all that lead to it, and whatever follows a loop after the whole of that loop.
import { type Block, successors } from '../lower/code.js';

/** The reachable blocks, in that order. */
export function orderBlocks(entry: Block): Block[] {
  const blocks = reversePostorder(entry);
  const ranks = new Map(blocks.map((block, rank) => [block, rank]));
  const predecessors = blocks.map((): number[] => []);
  blocks.forEach((block, rank) => {
    for (const successor of successors(block)) predecessors[ranks.get(successor) ?? 0]?.push(rank);
  });

  // A block sorts by the headers of the loops around it, outermost first, and then by itself.
  const keys = blocks.map((): number[] => []);
  predecessors.forEach((sources, header) => {
    const body = new Set(sources.filter((source) => source > header));
    for (const member of body) for (const source of predecessors[member] ?? []) if (source > header) body.add(source);
    for (const member of [header, ...body]) keys[member]?.push(header);
  });
  return blocks
    .map((block, rank) => ({ block, key: keys[rank] ?? [] }))
    .sort((a, b) => compareKeys(a.key, b.key))
    .map(({ block }) => block);
}

function compareKeys(a: number[], b: number[]): number {
  const at = a.findIndex((rank, i) => rank !== b[i]);
  return at < 0 ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? -1);
}

function reversePostorder(entry: Block): Block[] {
  const finished: Block[] = [];
  const seen = new Set([entry]);
  const stack = [entry];
  for (let block; (block = stack.at(-1));) {
    const unseen = successors(block).find((successor) => !seen.has(successor));
    if (unseen) {
      seen.add(unseen);
      stack.push(unseen);
    } else {
      finished.push(block);
      stack.pop();
    }
  }
  return finished.reverse();
}
