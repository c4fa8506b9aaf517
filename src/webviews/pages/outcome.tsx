import type { VNode } from 'preact';
import type { OverviewModel } from '../overview';

export function Scores({ scores }: Pick<OverviewModel, 'scores'>): VNode | null {
  if (scores.length === 0) return null;
  return (
    <>
      <h2>Scores</h2>
      <p class="hint">From 0 to 10, as the mean of the rounds of judging.</p>
      {scores.map(({ criterion, bars }, index) => (
        <div key={index} class="score" role="group" aria-label={criterion}>
          <strong>{criterion}</strong>
          {bars.map(({ name, score }) => (
            <div key={name} class="bar">
              <span>{name}</span>
              <meter min={0} max={10} value={score} aria-label={name} />
              <span>{Math.round(score * 10) / 10}</span>
            </div>
          ))}
        </div>
      ))}
    </>
  );
}
