import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FormCalls } from '../form';
import { Link, Notice } from './content';
import { CheckLine, Problem, TextField } from './controls';
import { type CheckRow, chosenChecks, type FormProps } from './form-state';
import { useHost } from './host';

/** `onRead` is told the folder once its checks are shown, or cannot be. */
export function ProjectChecks({
  model,
  state,
  update,
  errors,
  onRead,
}: FormProps & { onRead: (folder: string) => void }): VNode {
  const { call, failure } = useHost<FormCalls>();
  const [required, setRequired] = useState<string[]>([]);
  const { folder, checks = [], checksOf, configured } = state;
  // A reply is compared with the form as it is by then, so that it undoes no edit.
  const latest = useRef(state);
  latest.current = state;
  // The config may be edited, or repaired, while the form is open.
  useEffect(() => {
    const load = (): void =>
      void call('checkChoices', folder).then((found) => {
        const shown = latest.current;
        if (shown.folder !== folder) return;
        setRequired(found?.required ?? []);
        const now = JSON.stringify(found?.configured ?? null);
        const outdated = shown.configured !== undefined && shown.configured !== now;
        if (found && (shown.checksOf !== folder || outdated))
          update({ checks: found.checks, checksOf: folder, configured: now });
        onRead(folder);
      });
    load();
    window.addEventListener('focus', load);
    return () => window.removeEventListener('focus', load);
  }, [folder, checksOf, configured, model]);

  const change = (index: number, part: Partial<CheckRow>): void =>
    update({ checks: checks.map((check, at) => (at === index ? { ...check, ...part } : check)) });
  const add = (): void =>
    update({ checks: [...checks, { command: '', ticked: true }], checksOf: folder });
  const chosen = chosenChecks(state) ?? [];
  const settings = model.editing
    ? []
    : (model.folders.find(({ key }) => key === folder)?.defaults.requiredChecks ?? []);
  const others = [
    ...new Set([
      ...(model.editing ? [] : required),
      ...settings,
      ...state.requiredChecks.split('\n').filter((line) => line.trim()),
    ]),
  ];

  return (
    <fieldset class="checks">
      <legend>Project checks</legend>
      {checks.map(({ command, ticked }, index) => (
        <CheckLine
          key={index}
          number={index + 1}
          command={command}
          ticked={ticked}
          onChange={(part) => change(index, part)}
        />
      ))}
      {checksOf !== folder && !failure ? (
        <p class="hint">Reading the project…</p>
      ) : (
        <p>
          <Link onClick={add}>Add a check</Link>
        </p>
      )}
      {checksOf === folder && <p class="hint">{meaningOf(chosen, others, checks.length > 0)}</p>}
      <CannotFail commands={[...chosen, ...others]} />
      <Problem text={errors.checks ?? failure?.message} />
    </fieldset>
  );
}

function meaningOf(chosen: string[], required: string[], offered: boolean): string {
  const also = required.length ? ` Required, and so run as well: ${required.join(', ')}` : '';
  if (chosen.length > 0)
    return `Taskwright runs these itself, on your machine. Ready needs each to pass, or to fail only as it did before, and a test that fails without the change.${also}`;
  if (required.length > 0)
    return `There are no project checks, so Ready depends on the required checks: ${required.join(', ')}`;
  return `${offered ? 'No check is ticked' : 'This project has no checks that Taskwright recognises'}. Ready will mean only that a check of the model’s own choosing passed, and none that it ran was left failing.`;
}

function CannotFail({ commands }: { commands: string[] }): VNode {
  const { call } = useHost<FormCalls>();
  const [warnings, setWarnings] = useState<string[]>([]);
  useEffect(
    () => void call('checkWarnings', commands).then((found = []) => setWarnings(found)),
    [commands.join('\n')],
  );
  return (
    <>
      {warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}
    </>
  );
}

export function RequiredChecks({
  state,
  update,
  errors,
  added = [],
}: FormProps & { added?: string[] }): VNode {
  return (
    <TextField
      label="Required checks"
      rows={2}
      placeholder="npm test"
      value={state.requiredChecks}
      hint={`One command per line. Taskwright runs them itself, and each must pass, even if it failed before.${added.length ? ` Your settings add: ${added.join(', ')}` : ''}`}
      error={errors.requiredChecks}
      onChange={(requiredChecks) => update({ requiredChecks })}
    />
  );
}
