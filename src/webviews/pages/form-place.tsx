// Where a task works, on which files, and what becomes of its result.

import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { WhenReady } from '../../engine/api/drafts';
import type { FormCalls } from '../form';
import { Select, TextField } from './controls';
import { choicesOf, type FormProps, whenReadyOf, workInOf } from './form-state';
import { useHost } from './host';

export function WorkIn(props: FormProps): VNode {
  const {
    state: { folder },
    update,
  } = props;
  const workIn = workInOf(props);
  // The way back from the folder leads to the same choice as at first.
  const whenReady = props.state.whenReady ?? choicesOf(props)?.whenReady ?? 'apply';
  const { call } = useHost<FormCalls>();
  const [obstacle, setObstacle] = useState<string>();
  useEffect(() => {
    if (workIn === 'worktree') void call('worktreeObstacle', folder).then(setObstacle);
  }, [folder, workIn]);
  return (
    <Select
      label="Work in"
      value={workIn}
      choices={[
        { value: 'worktree', label: 'A separate copy (worktree)' },
        { value: 'folder', label: 'Work in my folder' },
      ]}
      hint={
        workIn === 'worktree'
          ? 'You can keep editing, and agents cannot get in your way.'
          : 'Agents edit your own files, so you can watch.'
      }
      error={workIn === 'worktree' ? obstacle : undefined}
      onChange={(value) => update({ workIn: value as typeof workIn, whenReady })}
    />
  );
}

const outcomes: Record<WhenReady, [label: string, hint: string]> = {
  apply: ['Apply it to my folder', 'Nothing is staged or committed, and you can undo it.'],
  keep: ['Keep it for my review', 'Your folder stays as it is until you apply the result.'],
  branch: ['Commit it to a new branch', 'Your folder stays as it is, and nothing is pushed.'],
  'pull-request': ['Open a pull request', 'A new branch is pushed without asking you again.'],
};

export function WhenItIsReady(props: FormProps): VNode {
  const whenReady = whenReadyOf(props);
  return (
    <Select
      label="When the result is ready"
      value={whenReady}
      choices={Object.entries(outcomes).map(([value, [label]]) => ({ value, label }))}
      hint={outcomes[whenReady][1]}
      error={props.errors.whenReady}
      onChange={(value) => props.update({ whenReady: value as WhenReady })}
    />
  );
}

export function StartFrom({ model: { unappliedOf }, state, update, errors }: FormProps): VNode {
  const { startFrom } = state;
  const [choseRevision, setTyping] = useState(false);
  const isTyping = choseRevision || ![undefined, 'files', 'head'].includes(startFrom);
  const choices = [
    ...(unappliedOf === undefined
      ? []
      : [{ value: 'work', label: `The work of “${unappliedOf}”` }]),
    { value: 'files', label: 'My current files' },
    { value: 'head', label: 'The last commit (HEAD)' },
    { value: 'revision', label: 'A branch or commit' },
  ];
  const choose = (value: string): void => {
    setTyping(value === 'revision');
    update({ startFrom: value === 'work' ? undefined : value === 'revision' ? '' : value });
  };
  return (
    <>
      <Select
        label="Start from"
        value={isTyping ? 'revision' : (startFrom ?? choices[0]?.value ?? '')}
        choices={choices}
        error={isTyping ? undefined : errors.startFrom}
        onChange={choose}
      />
      {isTyping && (
        <TextField
          label="Branch or commit"
          placeholder="HEAD"
          value={startFrom ?? ''}
          error={errors.startFrom}
          onChange={(text) => {
            setTyping(true);
            update({ startFrom: text });
          }}
        />
      )}
    </>
  );
}
