import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import type { Activity } from '../../engine/api/views';
import type { StepNode } from '../overview';
import { Status } from './content';
import { edgePath, layOut, node } from './graph-layout';
import { Doing } from './live';

interface Props {
  steps: StepNode[];
  live: Activity[];
  selected?: string;
  onSelect: (key: string) => unknown;
}

const moves: Record<string, number> = {
  ArrowDown: 1,
  ArrowRight: 1,
  ArrowUp: -1,
  ArrowLeft: -1,
  PageDown: 20,
  PageUp: -20,
  End: Infinity,
  Home: -Infinity,
};

/** The plan as a dependency graph. It is one tab stop, and the arrow keys move within it. */
export function Graph({ steps, live, selected, onSelect }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const { width, height, places } = useMemo(() => layOut(steps, 4), [steps]);
  const byKey = useMemo(() => new Map(steps.map((step) => [step.key, step])), [steps]);
  const [first] = places.keys();

  useEffect(() => {
    frame.current
      ?.querySelector('[aria-pressed="true"]')
      ?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [selected]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    const all = [...(frame.current?.querySelectorAll('button') ?? [])];
    const index = all.indexOf(event.target as HTMLButtonElement) + move;
    all[Math.max(0, Math.min(all.length - 1, index))]?.focus();
  };

  const edges = (wanted: (from: string, to: string) => boolean): VNode[] =>
    steps.flatMap(({ key, dependsOn }) =>
      dependsOn.flatMap((dependency) => {
        const [from, to] = [places.get(dependency), places.get(key)];
        return from && to && wanted(dependency, key) ? (
          <path key={`${dependency} ${key}`} d={edgePath(from, to)} marker-end="url(#arrow)" />
        ) : (
          []
        );
      }),
    );

  const button = (key: string, { isTabStop = false } = {}): VNode | undefined => {
    const [step, place] = [byKey.get(key), places.get(key)];
    if (!step || !place) return undefined;
    const activity = step.state === 'running' && live.find((each) => each.step === key);
    return (
      <button
        key={key}
        type="button"
        class={`step tone-${step.look.tone} ${step.state}`}
        style={{
          left: `${place.x}px`,
          top: `${place.y}px`,
          width: `${node.width}px`,
          height: `${node.height}px`,
        }}
        title={step.title}
        aria-pressed={isTabStop && key === selected}
        tabIndex={isTabStop ? 0 : -1}
        onClick={() => onSelect(key)}
      >
        <span class="step-title">{step.title}</span>
        {activity ? (
          <Doing activity={activity} room={16} />
        ) : (
          <Status look={step.look}>{step.label}</Status>
        )}
      </button>
    );
  };

  // Preact passes over a node that it has drawn before, so a selection redraws only two steps.
  const buttons = useMemo(
    () => new Map([...places.keys()].map((key) => [key, button(key)])),
    [steps, live],
  );
  const allEdges = useMemo(() => <g>{edges(() => true)}</g>, [steps]);

  return (
    <div
      class="graph"
      ref={frame}
      role="group"
      aria-label="Plan. Arrow keys move between steps."
      onKeyDown={onKeyDown}
    >
      <div class="graph-canvas" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <marker
            id="arrow"
            viewBox="0 0 8 8"
            refX="7"
            refY="4"
            markerWidth="7"
            markerHeight="7"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <polygon points="0,0 8,4 0,8" />
          </marker>
          {allEdges}
          <g class="selected">{edges((from, to) => from === selected || to === selected)}</g>
        </svg>
        {[...buttons].map(([key, plain]) =>
          key === (selected ?? first) ? button(key, { isTabStop: true }) : plain,
        )}
      </div>
    </div>
  );
}
