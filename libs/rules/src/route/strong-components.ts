interface Visit<Node> {
  node: Node;
  order: number;
  /** The earliest open node that this one can reach. */
  lowest: number;
  isOpen: boolean;
  edges: Iterator<Node, undefined>;
}

/** The groups in which every node can reach every other (Tarjan). It keeps its own stack, since a path can be long. */
export function strongComponents<Node>(
  roots: Iterable<Node>,
  next: (node: Node) => Iterable<Node, undefined>,
): Node[][] {
  const visits = new Map<Node, Visit<Node>>();
  const open: Visit<Node>[] = [];
  const path: Visit<Node>[] = [];
  const components: Node[][] = [];
  const enter = (node: Node) => {
    const visit = { node, order: visits.size, lowest: visits.size, isOpen: true, edges: next(node)[Symbol.iterator]() };
    visits.set(node, visit);
    open.push(visit);
    path.push(visit);
  };

  for (const root of roots) {
    if (!visits.has(root)) enter(root);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const edge = visit.edges.next();
      if (!edge.done) {
        const seen = visits.get(edge.value);
        if (!seen) enter(edge.value);
        else if (seen.isOpen) visit.lowest = Math.min(visit.lowest, seen.order);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.lowest = Math.min(parent.lowest, visit.lowest);
      if (visit.lowest < visit.order) continue;
      const members = open.splice(open.lastIndexOf(visit));
      for (const member of members) member.isOpen = false;
      components.push(members.map(({ node }) => node));
    }
  }
  return components;
}
