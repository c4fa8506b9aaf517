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

/** Four lanes of four steps. Each lane has one slow step, at a depth of its own. A step that writes adds a note, which needs no proof. */
export function lanes({ writes = false } = {}): Node[] {
  const four = [0, 1, 2, 3];
  return four.flatMap((lane) =>
    four.map((depth) => {
      const key = `l${lane}d${depth}`;
      const work = writes ? `echo ${key} > ${key}.md` : `echo ${key}`;
      return {
        key,
        dependsOn: depth ? [`l${lane}d${depth - 1}`] : [],
        writes,
        command: lane === depth ? `sleep 3 && ${work}` : work,
      };
    }),
  );
}

/** In seconds, where each step costs `each` besides its command. A step comes after those that it needs. */
export function criticalPath(graph: Node[], each: number) {
  const ends = new Map<string, number>();
  for (const { key, dependsOn, command } of graph) {
    const start = Math.max(0, ...dependsOn.map((earlier) => ends.get(earlier)!));
    ends.set(key, start + each + Number(/^sleep (\d+)/.exec(command)?.[1] ?? 0));
  }
  return Math.max(...ends.values());
}
