// The goal, with what is attached to it and what it would be split into.
import type { VNode } from 'preact';
import { findIssue, limits, titleFrom } from '../../engine/api/drafts';
import { count, dotted } from '../../engine/api/text';
import type { FormCalls } from '../form';
import { AttachingField } from './attaching';
import { Link, Quoted } from './content';
import { Button, Problem, TextField, Tick } from './controls';
import { type FormProps, isSplit, listIn } from './form-state';
import { useHost } from './host';

export function GoalField(props: FormProps): VNode {
  const { model, state, update, errors } = props;
  const field = {
    label: 'What should the task do?',
    rows: 5,
    autofocus: true,
    placeholder: 'The cart total is wrong when a quantity is above one. Find out why and fix it.',
    error: errors.goal,
  };
  if (model.editing)
    return <TextField {...field} value={state.goal} onChange={(goal) => update({ goal })} />;
  return (
    <>
      <AttachingField
        {...field}
        folder={state.folder}
        written={{ text: state.goal, attachments: state.attachments }}
        attachmentError={errors.attachments}
        onChange={(change) =>
          update((current) => {
            const written = { text: current.goal, attachments: current.attachments };
            const { text: goal, attachments } = { ...written, ...change(written) };
            return { goal, attachments };
          })
        }
      />
      <Quotes {...props} />
      <ListPreview {...props} />
    </>
  );
}

function Quotes({ state: { goal, quotes }, update, errors }: FormProps): VNode {
  const { call, busy, failure } = useHost<FormCalls>();
  const address = findIssue(goal);
  const readIssue = async (url: string): Promise<void> => {
    const issue = await call('readIssue', url);
    if (!issue) return;
    // An address on its own is no goal.
    update((current) => ({
      ...(/^\S+$/.test(current.goal.trim()) && issue),
      quotes: [...current.quotes, ...issue.quotes],
    }));
  };
  return (
    <>
      {address && !quotes.some(({ source }) => source === address) && (
        <p>
          {busy ? (
            'Reading the issue…'
          ) : (
            <Link onClick={() => readIssue(address)}>Read this issue with gh</Link>
          )}
        </p>
      )}
      <Problem text={failure?.message ?? errors.quotes} />
      {quotes.map((quote, index) => (
        <Quoted key={index} quote={quote}>
          <Button
            icon="close"
            label={`Remove the text from ${quote.source}`}
            onClick={() => update({ quotes: quotes.toSpliced(index, 1) })}
          />
        </Quoted>
      ))}
    </>
  );
}

function ListPreview(props: FormProps): VNode | null {
  const list = listIn(props);
  if (!list) return null;
  const { goals, done, context } = list;
  const splits = isSplit(props);
  const remarks = dotted(
    done > 0 && `Left out: ${count(done, 'finished item')}`,
    context && 'The text around the list goes to every task, as notes',
  );
  return (
    <>
      <Tick
        kind="checkbox"
        group="list"
        label={`Make ${count(goals.length, 'task')} of this list, each in its own worktree`}
        description={splits ? remarks : undefined}
        checked={splits}
        onChange={(asList) => props.update({ asList })}
      />
      {splits && (
        <ol class="group" aria-label="Tasks from the list">
          {goals.slice(0, limits.listedTasks).map((goal, index) => (
            <li key={index} title={goal}>
              {titleFrom(goal)}
              {goal.includes('\n') && (
                <span class="hint"> · {count(goal.split('\n').length, 'line')}</span>
              )}
            </li>
          ))}
        </ol>
      )}
      {splits && goals.length > limits.listedTasks && !props.errors.goal && (
        <Problem text={`One list can make at most ${limits.listedTasks} tasks.`} />
      )}
    </>
  );
}
