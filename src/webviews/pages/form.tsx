import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { count, dotted } from '../../engine/api/text';
import type { FormCalls, FormModel } from '../form';
import { Link, Notice, onSubmitKey, submitKey } from './content';
import { Button, Problem, Select, TextField, Tick } from './controls';
import { ImportedChecks, InputFields, StartFromBrief } from './form-briefs';
import { ProjectChecks, RequiredChecks } from './form-checks';
import { GoalField } from './form-goal';
import { FormOptions } from './form-options';
import { PlaybookFields } from './form-playbook';
import { SandboxNotice, UnattendedField } from './form-safety';
import { RuleFields, SourceFields, WhenField } from './form-schedule';
import {
  draftOf,
  declaredInputs,
  type FormProps,
  initialState,
  isSplit,
  listIn,
  ruleOf,
  shownTitle,
} from './form-state';
import { useDraft, useHost } from './host';

const fieldsUnderOptions = ['notes', 'profiles', 'requiredChecks', 'budget', 'sources'];

const afterwards = {
  task: 'If the coordinator is running, it is told of your changes.',
  schedule: 'The next run is calculated from now. A run that has already started is not changed.',
};

export function FormPage({ model }: { model: FormModel }): VNode {
  const [state, change] = useDraft(() => initialState(model));
  const { call, busy, failure, forgetFailure } = useHost<FormCalls>();
  // An error is about what was sent, and goes when the user changes that.
  const update: FormProps['update'] = (part) => {
    if (!('optionsOpen' in part)) forgetFailure();
    change(part);
  };
  const errors = failure?.fields ?? {};
  const props: FormProps = { model, state, update, errors };
  const { revision, folder, trigger, options, sources } = state;
  const { editing } = model;

  const listed = isSplit(props) ? listIn(props)?.goals.length : undefined;

  // Sent any sooner, the task would lack the checks that the form was about to offer.
  const [checksRead, setChecksRead] = useState(state.checksOf);
  const isHeld = busy || checksRead !== folder || editing?.obstacle !== undefined;

  const submit = (start = true): unknown => {
    if (isHeld) return undefined;
    const draft = { ...draftOf(props), ...(trigger && { rule: ruleOf(state), options, sources }) };
    if (revision !== undefined) return call('save', { draft, revision });
    return call(trigger ? 'createSchedule' : listed === undefined ? 'create' : 'createFromList', {
      start,
      folder,
      draft,
      remember: !state.briefChecks,
    });
  };
  useEffect(() => {
    if (fieldsUnderOptions.some((field) => field in errors)) update({ optionsOpen: true });
  }, [failure]);

  const notes = (
    <TextField
      label="Notes"
      rows={3}
      placeholder="Context, constraints, where to look"
      value={state.notes}
      error={errors.notes}
      onChange={(text) => update({ notes: text })}
    />
  );
  return (
    <div class="form" onKeyDown={onSubmitKey(submit)}>
      <h1>{model.title}</h1>
      {editing?.obstacle && <Notice icon="lock">{editing.obstacle}</Notice>}
      {editing && !editing.obstacle && revision !== editing.revision && <Conflict {...props} />}
      <GoalField {...props} />
      <InputFields {...props} />
      {listed === undefined && (
        <TextField
          label="Title"
          value={shownTitle(state)}
          error={errors.title}
          onChange={(title) => update({ title })}
        />
      )}
      {!editing && model.folders.length > 1 && (
        <Select
          label="Folder"
          value={folder}
          choices={model.folders.map(({ key, name }) => ({ value: key, label: name }))}
          onChange={(key) => update({ folder: key })}
        />
      )}
      {editing?.kind !== 'task' && <PlaybookFields {...props} />}
      {listed !== undefined && <Problem text={errors.workIn} />}
      {editing?.kind !== 'task' && (
        <Tick
          kind="checkbox"
          group="plan"
          label="Show me the plan first"
          description={
            state.planFirst
              ? 'No step that changes files starts until you approve the plan.'
              : undefined
          }
          checked={state.planFirst ?? false}
          onChange={(planFirst) => update({ planFirst })}
        />
      )}
      {editing?.kind !== 'task' && <UnattendedField {...props} />}
      <ProjectChecks {...props} onRead={setChecksRead} />
      {editing?.kind !== 'task' && <WhenField {...props} />}
      {trigger && <RuleFields {...props} />}
      {editing?.kind === 'task' ? (
        <>
          <RequiredChecks {...props} />
          {notes}
        </>
      ) : (
        <details
          open={state.optionsOpen}
          onToggle={(event) => update({ optionsOpen: event.currentTarget.open })}
        >
          <summary>Options</summary>
          <StartFromBrief {...props} />
          {notes}
          {trigger && <SourceFields {...props} />}
          {state.optionsOpen && <FormOptions {...props} />}
        </details>
      )}
      <ImportedChecks {...props} />
      {editing?.kind !== 'task' && <SandboxNotice {...props} />}
      {Object.keys(errors).length === 0 && <Problem text={failure?.message} />}
      <div class="actions">
        <Button primary disabled={isHeld} onClick={() => submit()}>
          {editing ? 'Save' : `Create and Start${listed ? ` ${count(listed, 'Task')}` : ''}`}
        </Button>
        {!editing && (
          <Button disabled={isHeld} onClick={() => submit(false)}>
            Create
          </Button>
        )}
        {!editing && !trigger && (
          <Button
            onClick={() =>
              call('saveAsBrief', {
                folder,
                draft: draftOf(props),
                imported: state.importedChecks,
                inputs: declaredInputs(state),
                keepsChecks: state.briefChecks,
              })
            }
          >
            Save as Brief
          </Button>
        )}
        <span class="hint" hidden={editing?.obstacle !== undefined}>
          {editing ? dotted(submitKey, afterwards[editing.kind]) : `${submitKey} starts it`}
        </span>
      </div>
    </div>
  );
}

function Conflict({ model, update }: FormProps): VNode {
  return (
    <Notice>
      <p>This was edited elsewhere after you opened it. It now says:</p>
      <pre>
        {[model.initial.title, model.initial.goal, model.initial.notes].join('\n\n').trim()}
      </pre>
      <Link onClick={() => update({ revision: model.editing?.revision })}>
        Overwrite that with my text when I save
      </Link>
    </Notice>
  );
}
