import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { FormCalls } from '../form';
import { Link } from './content';
import { Button, Problem, TextField, Tick } from './controls';
import type { FormProps } from './form-state';
import { useHost } from './host';

const weekdays = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

export function WhenField({ state, update }: FormProps): VNode {
  return (
    <fieldset>
      <legend>When</legend>
      <div class="inline">
        <Tick
          kind="radio"
          group="when"
          label="Once"
          checked={!state.daily}
          onChange={() => update({ daily: false })}
        />
        <Tick
          kind="radio"
          group="when"
          label="Daily"
          checked={state.daily}
          onChange={() => update({ daily: true })}
        />
      </div>
    </fieldset>
  );
}

export function RuleFields({ model, state: { rule }, update }: FormProps): VNode {
  const { call, failure } = useHost<FormCalls>();
  const picker = useHost<FormCalls>();
  const [runs, setRuns] = useState<string[]>();
  useEffect(() => void call('nextRuns', rule).then(setRuns), [rule]);
  const changeZone = async (): Promise<void> => {
    const zone = await picker.call('pickZone');
    if (zone) update({ rule: { ...rule, zone } });
  };
  const toggle = (day: number, on: boolean): void =>
    update({
      rule: {
        ...rule,
        weekdays: on ? [...rule.weekdays, day] : rule.weekdays.filter((each) => each !== day),
      },
    });
  return (
    <div class="group">
      <div class="columns">
        <TextField
          label="Time"
          placeholder="9:30 or 9pm"
          value={rule.time}
          error={failure?.fields.time}
          onChange={(time) => update({ rule: { ...rule, time } })}
        />
        <div class="field">
          <span class="label">Time zone</span>
          <p>
            {rule.zone} · <Link onClick={changeZone}>Change</Link>
          </p>
          <Problem text={failure?.fields.zone} />
        </div>
      </div>
      <fieldset>
        <legend>
          Only on <span class="hint">(none ticked means every day)</span>
        </legend>
        <div class="inline">
          {weekdays.map((name, index) => (
            <Tick
              key={name}
              kind="checkbox"
              group="weekdays"
              label={name}
              checked={rule.weekdays.includes(index + 1)}
              onChange={(on) => toggle(index + 1, on)}
            />
          ))}
        </div>
      </fieldset>
      <div role="status">
        {runs && (
          <>
            Next runs
            <ul>
              {runs.map((run) => (
                <li key={run}>{run}</li>
              ))}
            </ul>
          </>
        )}
      </div>
      <p class="hint">{model.scheduleHint}</p>
    </div>
  );
}

export function SourceFields({ state: { folder, sources }, update, errors }: FormProps): VNode {
  const { call, busy, failure } = useHost<FormCalls>();
  const choose = async (): Promise<void> => {
    const picked = await call('pickSources', { folder, chosen: sources });
    if (picked) update({ sources: picked });
  };
  return (
    <>
      <h2>Followed conversations</h2>
      <p class="hint">
        Each run is given what is new in these OpenCode conversations, as data to read.
      </p>
      {sources.map(({ id, title }) => (
        <div key={id} class="list-row">
          <span>{title}</span>
          <Button
            icon="close"
            label={`Stop following ${title}`}
            onClick={() => update({ sources: sources.filter((source) => source.id !== id) })}
          />
        </div>
      ))}
      <Button disabled={busy} onClick={choose}>
        Choose Conversations…
      </Button>
      <Problem text={errors.sources ?? failure?.message} />
    </>
  );
}
