import type { VNode } from 'preact';
import type { AwayAction, AwayCalls, AwayEntry, AwayModel } from '../away';
import { Link, Markdown, Notice, Status } from './content';
import { Button, Problem, Select } from './controls';
import { type Host, useHost } from './host';

type Call = Host<AwayCalls>['call'];

export function AwayPage({ model }: { model: AwayModel }): VNode {
  const { call, failure } = useHost<AwayCalls>();
  const { title, period, periods, usage, problems, sections, costs } = model;
  return (
    <div class="away">
      <h1>{title}</h1>
      <Select
        label="Period"
        value={period}
        choices={periods}
        onChange={(value) => void call('showPeriod', value as never)}
      />
      <p>{usage}</p>
      {costs && <p class="hint">{costs}</p>}
      <Problem text={failure?.message} />
      {problems.map((problem) => (
        <Notice key={problem}>{problem}</Notice>
      ))}
      {sections.length === 0 && <p class="hint">Nothing has landed, and nothing waits for you.</p>}
      {sections.map(({ title: heading, entries, actions }) => (
        <section key={heading} aria-label={heading}>
          <h2>
            {heading} <span class="badge">{entries.length}</span>
          </h2>
          {entries.map((entry) => (
            <Entry key={entry.id} entry={entry} call={call} />
          ))}
          <Actions actions={actions} call={call} />
        </section>
      ))}
    </div>
  );
}

function Entry({ entry, call }: { entry: AwayEntry; call: Call }): VNode {
  const { title, look, status, facts, detail, open, actions } = entry;
  return (
    <div class="card">
      <h3>
        <Link onClick={() => call('run', open)}>{title}</Link>
      </h3>
      <p>
        <Status look={look}>{status}</Status> <span class="hint">· {facts}</span>
      </p>
      <Markdown content={detail} />
      <Actions actions={actions} call={call} />
    </div>
  );
}

function Actions({ actions, call }: { actions: AwayAction[]; call: Call }): VNode | null {
  if (actions.length === 0) return null;
  return (
    <div class="actions">
      {actions.map(({ label, name, errand }) => (
        <Button
          key={label}
          label={name}
          primary={errand.command === 'answer'}
          onClick={() => call('run', errand)}
        >
          {label}
        </Button>
      ))}
    </div>
  );
}
