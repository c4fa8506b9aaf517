export interface Node {
  key: string;
  dependsOn: string[];
  writes: boolean;
  command: string;
}

/** Writing steps, each after the last. */
export function chain(length: number): Node[] {
  return Array.from({ length }, (_, index) => ({
    key: `s${index}`,
    dependsOn: index ? [`s${index - 1}`] : [],
    writes: true,
    command: `echo s${index}`,
  }));
}

/** Four lanes of four read-only steps. Each lane has one slow step, at a depth of its own. */
export function lanes(): Node[] {
  const four = [0, 1, 2, 3];
  return four.flatMap((lane) =>
    four.map((depth) => ({
      key: `l${lane}d${depth}`,
      dependsOn: depth ? [`l${lane}d${depth - 1}`] : [],
      writes: false,
      command: lane === depth ? 'sleep 3' : `echo l${lane}d${depth}`,
    })),
  );
}

/** The steps that are unblocked together, when each batch must end before the next begins. */
export function waves(graph: Node[]): Node[][] {
  const done = new Set<string>();
  const result: Node[][] = [];
  while (done.size < graph.length) {
    const wave = graph.filter(
      ({ key, dependsOn }) => !done.has(key) && dependsOn.every((each) => done.has(each)),
    );
    for (const { key } of wave) done.add(key);
    result.push(wave);
  }
  return result;
}
