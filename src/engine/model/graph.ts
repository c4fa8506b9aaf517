interface Node {
  key: string;
  dependsOn: string[];
}

/** Each step's depth: 0 without dependencies. Steps on or behind a cycle are left out. */
export function depths(nodes: Node[]): Map<string, number> {
  const known = new Set(nodes.map(({ key }) => key));
  const waitingFor = new Map<string, number>();
  const dependents = new Map<string, string[]>(nodes.map(({ key }) => [key, []]));
  for (const { key, dependsOn } of nodes) {
    const dependencies = dependsOn.filter((dependency) => known.has(dependency));
    waitingFor.set(key, dependencies.length);
    for (const dependency of dependencies) dependents.get(dependency)?.push(key);
  }
  const depth = new Map(nodes.filter(({ key }) => !waitingFor.get(key)).map(({ key }) => [key, 0]));
  // A Map's iterator also visits what is added meanwhile, which makes this breadth-first.
  for (const [key, level] of depth) {
    for (const dependent of dependents.get(key) ?? []) {
      const left = (waitingFor.get(dependent) ?? 0) - 1;
      waitingFor.set(dependent, left);
      if (left === 0) depth.set(dependent, level + 1);
    }
  }
  return depth;
}

/** One cycle, as keys with the first repeated at the end. */
export function findCycle(nodes: Node[]): string[] | undefined {
  const ordered = depths(nodes);
  const stuck = new Map(
    nodes.filter(({ key }) => !ordered.has(key)).map((node) => [node.key, node]),
  );
  const path: string[] = [];
  let [key] = stuck.keys();
  while (key !== undefined) {
    if (path.includes(key)) return [...path.slice(path.indexOf(key)), key];
    path.push(key);
    key = stuck.get(key)?.dependsOn.find((dependency) => stuck.has(dependency));
  }
  return undefined;
}

/** Every step that `key` depends on, directly or not. */
export function ancestors(nodes: Node[], key: string): Set<string> {
  const byKey = new Map(nodes.map((node) => [node.key, node]));
  const found = new Set(byKey.get(key)?.dependsOn);
  for (const each of found) byKey.get(each)?.dependsOn.forEach((next) => found.add(next));
  return found;
}

/** Every step that depends on `key`, directly or not. */
export function descendants(nodes: Node[], key: string): Set<string> {
  const reversed = new Map(nodes.map((node): [string, string[]] => [node.key, []]));
  for (const node of nodes) for (const each of node.dependsOn) reversed.get(each)?.push(node.key);
  return ancestors(
    [...reversed].map(([key, dependsOn]) => ({ key, dependsOn })),
    key,
  );
}
