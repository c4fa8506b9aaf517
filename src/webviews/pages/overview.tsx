import { Fragment, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Cleanup } from '../../engine/api/views';
import type { OverviewCalls, OverviewModel } from '../overview';
import { AskCard } from './answer';
import { Chip } from './attaching';
import { Composer, Messages } from './composer';
import { ActionButtons, Link, Markdown, Notice, Quoted, Status, when } from './content';
import { Button, Problem } from './controls';
import { Graph } from './graph';
import { type Host, useHost } from './host';
import { LiveCard } from './live';
import { Menu } from './menu';
import { Scores } from './outcome';
import { Branch, Result } from './results';
import { Commands, StepCard } from './step-details';
import { Budget, Timeline } from './timeline';

/** So many stand above the box for the next one. */
const latestMessages = 3;

interface Props {
  model: OverviewModel;
  call: Host<OverviewCalls>['call'];
}

/** It leads with what matters now: the question, the live work, or the result. */
export function OverviewPage({ model }: { model: OverviewModel }): VNode {
  const { call, failure } = useHost<OverviewCalls>();
  const props = { model, call };
  const { main, answers: answered } = model;
  const timeline = useMemo(() => <Timeline lanes={model.timeline} />, [model.timeline]);
  const result = model.result && (
    <>
      {!model.isOver && <h2>Latest result</h2>}
      <Markdown content={model.result} onFile={(file) => call('openFile', file)} />
    </>
  );
  return (
    <>
      <div class="heading">
        <div>
          <h1>{model.title}</h1>
          <p role="status">
            <strong>
              <Status look={model.look}>{model.status}</Status>
            </strong>
            {model.counts && <span class="hint"> · {model.counts}</span>}
          </p>
        </div>
        <div class="actions">
          <ActionButtons actions={main ? [main] : []} onRun={(command) => call('run', command)} />
          <Menu
            label="More Actions"
            actions={model.menu}
            onRun={(command) => call('run', command)}
          />
        </div>
      </div>
      <Problem text={failure?.message} />
      {model.warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}

      {model.asks.map((ask) => (
        <AskCard key={ask.id} ask={ask} />
      ))}
      <LiveWork {...props} />
      <Messages messages={model.isOver ? [] : model.messages.slice(-latestMessages)} />
      <Composer
        recipients={model.asks.length > 0 && model.live.length === 0 ? [] : model.recipients}
      />
      {model.results.map((card) => (
        <Result key={card.worktree} card={card} isOnly={model.results.length === 1} call={call} />
      ))}
      {model.branch && <Branch card={model.branch} call={call} />}
      {model.isOver && result}

      <Goal {...props} />
      {model.outcome && (
        <Markdown content={model.outcome} onFile={(file) => call('openFile', file)} />
      )}
      <Scores scores={model.scores} />
      <Briefing model={model} />
      <Plan {...props} />
      {!model.isOver && model.steps.length !== 1 && result}

      {model.timeline.length > 0 && (
        <>
          <h2>Timeline</h2>
          {timeline}
          <Budget meters={model.budget} />
        </>
      )}
      {model.messages.length > (model.isOver ? 0 : latestMessages) && (
        <>
          <h2>{model.isOver ? 'Messages' : 'Earlier messages'}</h2>
          <Messages
            messages={model.isOver ? model.messages : model.messages.slice(0, -latestMessages)}
          />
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

function LiveWork({ model: { live, steps }, call }: Props): VNode {
  const names = { coordinator: 'Coordinator', checks: 'Checks', step: 'A step' };
  return (
    <>
      {live.map((activity) => {
        const { who, step } = activity;
        const name = steps.find(({ key }) => key === step)?.title ?? names[who];
        return (
          <LiveCard key={`${who} ${step}`} name={name} activity={activity}>
            {who !== 'checks' && (
              <Button
                icon="comment-discussion"
                label={`Open the conversation of ${name}`}
                onClick={() => call('onStep', { command: 'openConversation', step })}
              />
            )}
          </LiveCard>
        );
      })}
    </>
  );
}

function Goal({ model: { goal, follows, notes, quotes, attachments }, call }: Props): VNode {
  return (
    <>
      {goal && <h2>Goal</h2>}
      {goal && <p class="text">{goal}</p>}
      {attachments.length > 0 && (
        <p class="attachments">
          {attachments.map(({ file }) => (
            <Chip key={file} file={file} onOpen={() => call('openAttachment', file)} />
          ))}
        </p>
      )}
      {follows && (
        <p class="hint">
          Follows{' '}
          {follows.exists ? (
            <Link onClick={() => call('openOrigin')}>{follows.title}</Link>
          ) : (
            `“${follows.title}”, which has been deleted`
          )}
        </p>
      )}
      {notes.trim() && (
        <details>
          <summary>Notes</summary>
          <p class="text">{notes}</p>
        </details>
      )}
      {quotes.length > 0 && (
        <details>
          <summary>Quoted text</summary>
          {quotes.map((quote, index) => (
            <Quoted key={index} quote={quote} />
          ))}
        </details>
      )}
    </>
  );
}

function Plan({ model: { steps, live, selected, withoutSteps }, call }: Props): VNode {
  return (
    <>
      <h2>Plan</h2>
      {steps.length === 0 && <p class="hint">{withoutSteps}</p>}
      <div class="plan">
        {steps.length > 1 && (
          <Graph
            steps={steps}
            live={live}
            selected={selected?.key}
            onSelect={(key) => call('select', key)}
          />
        )}
        {selected && <StepCard step={selected} steps={steps} call={call} />}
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
