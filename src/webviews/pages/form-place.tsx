// Where a task works, and on which files.

import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { FormCalls } from '../form';
import { Select, TextField } from './controls';
import { type FormProps, workInOf } from './form-state';
import { useHost } from './host';

export function WorkIn(props: FormProps): VNode {
  const {
    state: { folder },
    update,
  } = props;
  const workIn = workInOf(props);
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
        { value: 'folder', label: 'This folder' },
        { value: 'worktree', label: 'A separate worktree' },
      ]}
      hint={
        workIn === 'worktree'
          ? 'A copy of your project. You review the result, and take it.'
          : undefined
      }
      error={workIn === 'worktree' ? obstacle : undefined}
      onChange={(value) => update({ workIn: value as typeof workIn })}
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
    <div class="columns">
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
    </div>
  );
}
