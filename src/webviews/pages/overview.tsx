import { Fragment, type VNode } from 'preact';
import type { Cleanup } from '../../engine/api/views';
import type { OverviewCalls, OverviewModel } from '../overview';
import { ActionButtons, Link, Markdown, Notice, Status, when } from './content';
import { Button, Problem } from './controls';
import { Graph } from './graph';
import { useHost } from './host';
import { Scores } from './outcome';
import { Branch, Result } from './results';
import { Commands, StepCard } from './step-details';

export function OverviewPage({ model }: { model: OverviewModel }): VNode {
  const { call, failure } = useHost<OverviewCalls>();
  const answered = model.asks.filter(({ given }) => given);
  return (
    <>
      <h1>{model.title}</h1>
      <p role="status">
        <strong>
          <Status look={model.look}>{model.status}</Status>
        </strong>
        {model.counts && <span class="hint"> · {model.counts}</span>}
      </p>
      <div class="actions">
        <ActionButtons actions={model.actions} onRun={(command) => call('run', command)} />
      </div>
      <Problem text={failure?.message} />
      {model.warnings.map((warning) => (
        <Notice key={warning}>
          <span>{warning}</span>
        </Notice>
      ))}
      {model.asks
        .filter(({ status }) => status === 'open')
        .map(({ id, headline }) => (
          <Notice key={id} icon="question">
            <span>{headline}</span>
            <Button primary onClick={() => call('answer', id)}>
              Answer
            </Button>
          </Notice>
        ))}
      {model.results.map((card) => (
        <Result key={card.worktree} card={card} call={call} />
      ))}
      {model.branch && <Branch card={model.branch} call={call} />}

      <h2>Goal</h2>
      <p class="text">{model.goal}</p>
      {model.follows && (
        <p class="hint">
          Follows <Link onClick={() => call('openOrigin')}>{model.follows.title}</Link>
        </p>
      )}
      {model.notes.trim() && (
        <details>
          <summary>Notes</summary>
          <p class="text">{model.notes}</p>
        </details>
      )}

      {model.outcome && (
        <Markdown content={model.outcome} onFile={(file) => call('openFile', file)} />
      )}
      <Scores scores={model.scores} />
      <Briefing model={model} />

      <h2>Plan</h2>
      {model.steps.length === 0 ? (
        <p class="hint">{model.withoutSteps}</p>
      ) : (
        <div class="plan">
          <Graph
            steps={model.steps}
            selected={model.selected?.key}
            onSelect={(key) => call('select', key)}
          />
          {model.selected && <StepCard step={model.selected} steps={model.steps} call={call} />}
        </div>
      )}

      {model.result && (
        <>
          <h2>Latest result</h2>
          <Markdown content={model.result} onFile={(file) => call('openFile', file)} />
        </>
      )}

      {answered.length > 0 && (
        <>
          <h2>Your answers</h2>
          <ul>
            {answered.map(({ id, headline, asker, given }) => (
              <li key={id}>
                {headline}
                <br />
                <span class="hint">Asked by {asker}. You chose:</span> <strong>{given}</strong>
              </li>
            ))}
          </ul>
        </>
      )}
      {model.cleanups.length > 0 && <Cleanups cleanups={model.cleanups} />}

      <div class="appendix">
        {model.commands.length > 0 && (
          <details>
            <summary>Commands outside the steps</summary>
            <Commands commands={model.commands} />
          </details>
        )}
        <details>
          <summary>Technical details</summary>
          <dl>
            {model.technical.map(([name, value]) => (
              <Fragment key={name}>
                <dt>{name}</dt>
                <dd class="text">{value}</dd>
              </Fragment>
            ))}
          </dl>
        </details>
      </div>
    </>
  );
}

function Briefing({
  model: { briefing, updateRequested },
}: {
  model: OverviewModel;
}): VNode | null {
  if (!briefing && !updateRequested) return null;
  const lists = {
    Achieved: briefing?.achieved,
    Ongoing: briefing?.ongoing,
    Obstacles: briefing?.obstacles,
    Next: briefing?.next,
  };
  return (
    <>
      <h2>Briefing</h2>
      {updateRequested && <p role="status">Update requested…</p>}
      {briefing && (
        <>
          <p class="hint">
            From the coordinator, {when(briefing.at)}.{' '}
            {briefing.outdated && 'The plan has changed since.'}
          </p>
          <p class="text">{briefing.summary}</p>
          {Object.entries(lists).map(
            ([name, points = []]) =>
              points.length > 0 && (
                <p key={name} class="text">
                  <strong>{name}:</strong> {points.join('; ')}
                </p>
              ),
          )}
        </>
      )}
    </>
  );
}

function Cleanups({ cleanups }: { cleanups: Cleanup[] }): VNode {
  return (
    <>
      <h2>Clean-ups</h2>
      {cleanups.map(({ at, items }) => (
        <Fragment key={at}>
          <p class="hint">{when(at)}</p>
          <ul>
            {items.map(({ conversation, title, outcome, reason }) => (
              <li key={conversation}>
                {title}: <strong>{outcome}</strong> {reason && `(${reason})`}
              </li>
            ))}
          </ul>
        </Fragment>
      ))}
    </>
  );
}
