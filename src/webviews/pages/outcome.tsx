import type { VNode } from 'preact';
import type { OverviewCalls, OverviewModel } from '../overview';
import { Button, Icon } from './controls';
import type { Host } from './host';

export function Worktrees({
  worktrees,
  canApply,
  call,
}: Pick<OverviewModel, 'worktrees' | 'canApply'> & Pick<Host<OverviewCalls>, 'call'>): VNode {
  return (
    <>
      {worktrees.map(({ id: worktree, name, status, reviewable, unapplied }) => (
        <div key={worktree} class="worktree" role="group" aria-label={name}>
          <span>
            <Icon name="git-branch" /> <strong>{name}:</strong> {status}
          </span>
          {reviewable && (
            <Button onClick={() => call('worktree', { command: 'reviewChanges', worktree })}>
              Review Changes
            </Button>
          )}
          {unapplied && canApply && (
            <>
              <Button
                primary
                onClick={() => call('worktree', { command: 'applyChanges', worktree })}
              >
                Apply…
              </Button>
              <Button onClick={() => call('worktree', { command: 'discardChanges', worktree })}>
                Discard…
              </Button>
            </>
          )}
        </div>
      ))}
    </>
  );
}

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
