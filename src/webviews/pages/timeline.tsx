import type { VNode } from 'preact';
import { duration } from '../../engine/api/text';
import type { Bar, Lane, Meter } from '../../engine/api/views';
import { when } from './content';
import { Icon } from './controls';
import { useNow } from './live';
import { scaleOf } from './timeline-scale';

const icons: Record<Lane['kind'], string> = {
  coordinator: 'organization',
  step: 'circle-filled',
  check: 'beaker',
  user: 'account',
};

export function Timeline({ lanes }: { lanes: Lane[] }): VNode {
  const now = useNow(lanes.some(({ bars }) => bars.some(({ to }) => to === undefined)));
  const scale = scaleOf(lanes, now);
  const lengthOf = ({ from, to = now }: Bar): number => Math.max(0, to - from);
  const percent = (share: number): string => `${share * 100}%`;
  return (
    <>
      <div class="timeline" role="table" aria-label="Timeline" tabIndex={0}>
        {lanes.map(({ kind, name, step, bars, cost }) => (
          <div key={`${kind} ${step ?? name}`} class={`lane ${kind}-lane`} role="row">
            <span role="rowheader" title={name}>
              <Icon name={icons[kind]} /> {name}
            </span>
            <span class="track" aria-hidden="true">
              {bars.map((bar, index) => (
                <span
                  key={index}
                  class={bar.failed ? 'failed' : undefined}
                  title={`${when(bar.from)}, ${duration(lengthOf(bar))}${bar.failed ? ', failed' : ''}`}
                  style={{
                    left: percent(scale.place(bar.from)),
                    width: percent(scale.place(bar.from + lengthOf(bar)) - scale.place(bar.from)),
                  }}
                />
              ))}
            </span>
            <span role="cell">{duration(bars.reduce((sum, bar) => sum + lengthOf(bar), 0))}</span>
            <span role="cell">{cost}</span>
          </div>
        ))}
      </div>
      <p class="hint">
        {duration(scale.to - scale.from)} from {when(scale.from)}.
        {scale.isSqueezed && ' Long waits are drawn shorter.'}
        {lanes.some(({ bars }) => bars.some(({ failed }) => failed)) &&
          ' A hollow bar marks a failure.'}
      </p>
    </>
  );
}

export function Budget({ meters }: { meters: Meter[] }): VNode {
  return (
    <div class="budget" role="group" aria-label="Budget">
      {meters.map(({ name, used, limit, text }) => (
        <div key={name}>
          <span>{name}</span> <span class="hint">{text}</span>
          <meter
            min={0}
            max={limit}
            high={limit * 0.8}
            optimum={0}
            value={used}
            aria-label={name}
          />
        </div>
      ))}
    </div>
  );
}
