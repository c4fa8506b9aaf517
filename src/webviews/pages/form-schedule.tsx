import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { RunOptions } from '../../engine/api/views';
import type { FormCalls, TriggerPreview } from '../form';
import { Link } from './content';
import { Button, Problem, TextField, Tick } from './controls';
import { type FormProps, type FormState, ruleOf, type TypedRule } from './form-state';
import { useHost } from './host';

const weekdays = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

const triggers: [FormState['trigger'], string][] = [
  [undefined, 'Once'],
  ['once', 'Later'],
  ['daily', 'Daily'],
  ['monthly', 'Monthly'],
  ['interval', 'At an interval'],
  ['cron', 'By cron'],
  ['branch', 'When a branch moves'],
];

export function WhenField({ model, state, update }: FormProps): VNode {
  return (
    <fieldset>
      <legend>When</legend>
      <div class="inline">
        {triggers
          .filter(([trigger]) => trigger ?? !model.editing)
          .map(([trigger, label]) => (
            <Tick
              key={label}
              kind="radio"
              group="when"
              label={label}
              checked={state.trigger === trigger}
              onChange={() => update({ trigger })}
            />
          ))}
      </div>
    </fieldset>
  );
}

type TextKey = Exclude<keyof TypedRule, 'zone' | 'weekdays' | 'fetch'>;

const textFields: Record<TextKey, { label: string; placeholder: string; hint?: string }> = {
  date: { label: 'Date', placeholder: '2030-03-14 or tomorrow' },
  dayOfMonth: { label: 'Day of the month', placeholder: '1 to 31, or last' },
  time: { label: 'Time', placeholder: '9:30 or 9pm' },
  every: { label: 'Every', placeholder: '30 minutes or 2 hours' },
  cron: {
    label: 'Cron expression',
    placeholder: '30 9 * * mon-fri',
    hint: 'Minute, hour, day of the month, month, weekday',
  },
  branch: {
    label: 'Branch',
    placeholder: 'main or origin/main',
    hint: 'Each run starts from its new commit, in a worktree.',
  },
};

const fieldsOf: Record<NonNullable<FormState['trigger']>, TextKey[]> = {
  once: ['date', 'time'],
  daily: ['time'],
  monthly: ['dayOfMonth', 'time'],
  interval: ['every'],
  cron: ['cron'],
  branch: ['branch'],
};

export function RuleFields(props: FormProps): VNode {
  const { model, state, update, errors } = props;
  const { rule, trigger = 'daily' } = state;
  const { call, failure } = useHost<FormCalls>();
  const picker = useHost<FormCalls>();
  const [preview, setPreview] = useState<TriggerPreview>();
  // The model changes when a run of the schedule is handled, which can move the next one.
  useEffect(
    () => void call('previewTrigger', ruleOf(state)).then(setPreview),
    [rule, trigger, model],
  );
  const change = (part: Partial<TypedRule>): void =>
    update((current) => ({ rule: { ...current.rule, ...part } }));
  const changeZone = async (): Promise<void> => {
    const zone = await picker.call('pickZone');
    if (zone) change({ zone });
  };
  // Only Create finds out whether a branch is there.
  const errorIn = (key: TextKey): string | undefined =>
    (rule[key] || errors[key]) &&
    (failure?.fields[key] ?? (key === 'branch' ? errors[key] : undefined));
  return (
    <div class="group">
      <div class="columns">
        {fieldsOf[trigger].map((key) => (
          <TextField
            key={key}
            {...textFields[key]}
            value={rule[key]}
            error={errorIn(key)}
            onChange={(text) => change({ [key]: text })}
          />
        ))}
        {trigger !== 'branch' && (
          <div class="field">
            <span class="label">Time zone</span>
            <p>
              {rule.zone} · <Link onClick={changeZone}>Change</Link>
            </p>
            <Problem text={failure?.fields.zone} />
          </div>
        )}
      </div>
      {trigger === 'daily' && (
        <Weekdays days={rule.weekdays} onChange={(days) => change({ weekdays: days })} />
      )}
      {trigger === 'branch' && (
        <Tick
          kind="checkbox"
          group="fetch"
          label="Fetch it every 5 minutes"
          description="Otherwise a remote's branch moves only when you fetch."
          checked={rule.fetch}
          onChange={(fetch) => change({ fetch })}
        />
      )}
      <div role="status">{preview && <Preview {...preview} />}</div>
      <RunOptionFields {...props} />
      <p class="hint">{model.scheduleHint}</p>
    </div>
  );
}

function Preview({ when, next, note }: TriggerPreview): VNode {
  return (
    <>
      <p>
        {when}.{next.length > 0 && (next.length > 1 ? ' Next runs:' : ' Next run:')}
      </p>
      {next.length > 0 && (
        <ul>
          {next.map((run, index) => (
            <li key={index}>{run}</li>
          ))}
        </ul>
      )}
      {note && <p>{note}</p>}
    </>
  );
}

function Weekdays({
  days,
  onChange,
}: {
  days: number[];
  onChange: (days: number[]) => void;
}): VNode {
  return (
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
            checked={days.includes(index + 1)}
            onChange={(on) =>
              onChange(on ? [...days, index + 1] : days.filter((each) => each !== index + 1))
            }
          />
        ))}
      </div>
    </fieldset>
  );
}

const runOptions: [keyof RunOptions, label: string, description: string][] = [
  ['onlyIfFailing', 'Only if a check fails', 'The checks run first, with no model.'],
  ['noWait', 'Go on while an earlier run waits for me', 'Needs a worktree.'],
];

function RunOptionFields({ state: { options }, update, errors }: FormProps): VNode {
  return (
    <fieldset>
      <legend>Runs</legend>
      {runOptions.map(([name, label, description]) => (
        <Tick
          key={name}
          kind="checkbox"
          group="run-options"
          label={label}
          description={description}
          checked={options[name] ?? false}
          onChange={(on) => update({ options: { ...options, [name]: on } })}
        />
      ))}
      <Problem text={errors.options} />
    </fieldset>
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
