import { depths } from '../../engine/api/views';

export const node = { width: 188, height: 68 };
const gap = { x: 16, y: 30 };

export interface Layout {
  width: number;
  height: number;
  /** In reading order. */
  places: Map<string, { x: number; y: number }>;
}

/**
 * Rows by depth, each step as near as it can be to the steps it follows. General graph layout
 * takes seconds on a thousand steps; this takes one pass.
 */
export function layOut(steps: { key: string; dependsOn: string[] }[], mostColumns: number): Layout {
  const depth = depths(steps);
  const layers: (typeof steps)[] = [];
  for (const step of steps) (layers[depth.get(step.key) ?? 0] ??= []).push(step);
  const columns = Math.min(mostColumns, Math.max(1, ...layers.flatMap((layer) => layer.length)));
  const places: Layout['places'] = new Map();
  const pull = ({ dependsOn }: (typeof steps)[number]): number =>
    dependsOn.reduce((sum, key) => sum + (places.get(key)?.x ?? 0), 0) / (dependsOn.length || 1);

  let y = 0;
  for (const layer of layers.filter(Boolean)) {
    const ordered = layer.toSorted((a, b) => pull(a) - pull(b));
    for (let first = 0; first < ordered.length; first += columns) {
      const row = ordered.slice(first, first + columns);
      const indent = (columns - row.length) / 2;
      row.forEach(({ key }, column) =>
        places.set(key, { x: (indent + column) * (node.width + gap.x), y }),
      );
      y += node.height + gap.y;
    }
  }
  return { width: columns * (node.width + gap.x) - gap.x, height: Math.max(0, y - gap.y), places };
}

/** An edge that skips rows bows out to the side, so that it does not hide behind the steps between. */
export function edgePath(from: { x: number; y: number }, to: { x: number; y: number }): string {
  const [x1, y1, x2, y2] = [
    from.x + node.width / 2,
    from.y + node.height,
    to.x + node.width / 2,
    to.y - 2,
  ];
  if (y2 - y1 <= gap.y) return `M${x1},${y1} C${x1},${y1 + 18} ${x2},${y2 - 18} ${x2},${y2}`;
  const side = Math.max(from.x, to.x) + node.width + gap.x / 2;
  const [top, bottom] = [y1 + gap.y / 2, y2 - gap.y / 2];
  return `M${x1},${y1} Q${x1},${top} ${x1 + 12},${top} H${side} V${bottom} H${x2 + 12} Q${x2},${bottom} ${x2},${y2}`;
}
