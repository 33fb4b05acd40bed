/** A part of a translation unit, and the parts that must come before it. */
export interface Ordered<Node> {
  /** Among nodes that are free to go anywhere, the lowest goes first. */
  rank: number;
  needs: Node[];
  /** Soft dependencies, which are dropped where they would form a cycle. */
  prefers: Node[];
}

/** Sorts topologically. Inside a cycle only `needs` count, and then rank: the order in which it once compiled. */
export function inDependencyOrder<Node extends Ordered<Node>>(nodes: readonly Node[]): Node[] {
  return components(nodes, (node) => [...node.needs, ...node.prefers]).flatMap((cycle) =>
    cycle.length === 1 ? cycle : components(cycle, (node) => node.needs).flat(),
  );
}

/** Tarjan's algorithm, which finishes each strongly connected component after those that it depends on. */
function components<Node extends Ordered<Node>>(nodes: readonly Node[], edges: (node: Node) => Node[]): Node[][] {
  const byRank = (list: readonly Node[]) => list.toSorted((a, b) => a.rank - b.rank);
  const members = new Set(nodes);
  const depths = new Map<Node, number>();
  const stack: Node[] = [];
  const found: Node[][] = [];

  function visit(node: Node): number {
    const known = depths.get(node);
    if (known !== undefined) return known;
    const depth = stack.push(node) - 1;
    depths.set(node, depth);
    const lowest = byRank(edges(node).filter((next) => members.has(next))).reduce(
      (low, next) => Math.min(low, visit(next)),
      depth,
    );
    if (lowest === depth) {
      const component = stack.splice(depth);
      for (const member of component) depths.set(member, Infinity);
      found.push(byRank(component));
    }
    return lowest;
  }

  byRank(nodes).forEach(visit);
  return found;
}
