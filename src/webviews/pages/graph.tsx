import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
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
  const { width, height, places } = layOut(steps, 4);
  const byKey = new Map(steps.map((step) => [step.key, step]));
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
    const buttons = [...(frame.current?.querySelectorAll('button') ?? [])];
    const index = buttons.indexOf(event.target as HTMLButtonElement) + move;
    buttons[Math.max(0, Math.min(buttons.length - 1, index))]?.focus();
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
          <g>{edges((from, to) => from !== selected && to !== selected)}</g>
          <g class="selected">{edges((from, to) => from === selected || to === selected)}</g>
        </svg>
        {[...places].map(([key, { x, y }]) => {
          const step = byKey.get(key);
          const activity = step?.state === 'running' && live.find((each) => each.step === key);
          return (
            step && (
              <button
                key={key}
                type="button"
                class={`step tone-${step.look.tone} ${step.state}`}
                style={{
                  left: `${x}px`,
                  top: `${y}px`,
                  width: `${node.width}px`,
                  height: `${node.height}px`,
                }}
                title={step.title}
                aria-pressed={key === selected}
                tabIndex={key === (selected ?? first) ? 0 : -1}
                onClick={() => onSelect(key)}
              >
                <span class="step-title">{step.title}</span>
                {activity ? (
                  <Doing activity={activity} room={16} />
                ) : (
                  <Status look={step.look}>{step.label}</Status>
                )}
              </button>
            )
          );
        })}
      </div>
    </div>
  );
}
