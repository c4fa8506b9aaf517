import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { FormCalls } from '../form';
import { Link, Notice } from './content';
import { Problem, TextField } from './controls';
import { filledFrom, type FormProps, inputsIn } from './form-state';
import { useHost } from './host';

export function StartFromBrief({ state, update }: FormProps): VNode {
  const { call, failure } = useHost<FormCalls>();
  const fill = async (): Promise<void> => {
    const brief = await call('pickBrief', state.folder);
    if (brief) update((current) => filledFrom(brief, current));
  };
  return (
    <>
      <p>
        <Link onClick={fill}>Start from a saved brief</Link>
      </p>
      <Problem text={failure?.message} />
    </>
  );
}

export function InputFields({ state, update, errors }: FormProps): VNode | null {
  const inputs = inputsIn(state);
  // The message goes once a value is typed.
  const failedFor = useMemo(() => state.inputValues, [errors]);
  if (inputs.length === 0) return null;
  return (
    <div class="group">
      <div class="columns">
        {inputs.map(({ name, description, value, default: usual }) => (
          <TextField
            key={name}
            label={name}
            hint={description}
            placeholder={usual}
            value={value}
            onChange={(typed) => update({ inputValues: { ...state.inputValues, [name]: typed } })}
          />
        ))}
      </div>
      <Problem text={failedFor === state.inputValues ? errors.inputs : undefined} />
    </div>
  );
}

/** Stays in sight, beside Create, even when Options is closed. */
export function ImportedChecks({ state }: FormProps): VNode | null {
  if (!state.importedChecks || !state.requiredChecks.trim()) return null;
  return (
    <Notice>
      <p>
        This brief was imported. Taskwright will run its required checks on your machine without
        asking, so read them first:
      </p>
      <p class="text">
        <code>{state.requiredChecks}</code>
      </p>
    </Notice>
  );
}
