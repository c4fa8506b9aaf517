import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { alwaysLabel, alwaysMeans } from '../../engine/api/text';
import type { Ask, PermissionRequest, Question } from '../../engine/api/views';
import type { AnswerCalls, AnswerModel, ShownAsk } from '../answer';
import { Link, Markdown, Notice, onSubmitKey } from './content';
import { Button, Problem, TextField, Tick } from './controls';
import { type Host, useDraft, useHost } from './host';

const headings = {
  permission: 'Permission needed',
  question: 'A question for you',
  decision: 'Needs your decision',
};

const statusNotes: Record<Exclude<Ask['status'], 'open'>, string> = {
  sending: 'Sending your answer…',
  unconfirmed:
    'OpenCode has not confirmed your answer. Use Check Status or Refresh and Resend on the task.',
  answered: 'Answered.',
  expired: 'Expired. Nobody is waiting for this answer any more.',
};

export function AnswerPage({ model: { ask, taskTitle } }: { model: AnswerModel }): VNode {
  return (
    <>
      <h1>{headings[ask.kind]}</h1>
      <AskForm ask={ask} place={`, in “${taskTitle}”`} />
    </>
  );
}

/** An open question inside another page. */
export function AskCard({ ask }: { ask: ShownAsk }): VNode {
  return (
    <div class="card ask" role="group" aria-label={headings[ask.kind]}>
      <h2>{headings[ask.kind]}</h2>
      <AskForm ask={ask} />
    </div>
  );
}

function AskForm({ ask, place }: { ask: ShownAsk; place?: string }): VNode {
  const host = useHost<AnswerCalls>();
  const open = ask.status === 'open';
  return (
    <>
      <p class="hint">
        Asked by {ask.asker}
        {place}.{' '}
        {ask.conversation && (
          <Link onClick={() => host.call('openAsker', ask.id)}>Open the conversation</Link>
        )}
      </p>
      {ask.status !== 'open' && (
        <Notice icon={ask.status === 'answered' ? 'check' : 'info'}>
          {statusNotes[ask.status]} {ask.given && `You chose: ${ask.given}`}
        </Notice>
      )}
      {/* A request's reason says that its work waits, which is only true while it is open. */}
      {(open || ask.kind === 'decision') && (
        <Markdown content={ask.reason} onFile={(file) => host.call('openFile', file)} />
      )}
      {open &&
        ask.kind === 'decision' &&
        ask.correctable.map((check) => (
          <p key={check.command}>
            Is <code>{check.command}</code> the wrong command?{' '}
            <Link onClick={() => host.call('correct', check)}>Correct this check…</Link>
          </p>
        ))}
      {ask.kind === 'permission' ? (
        <Permission id={ask.id} request={ask.request} open={open} host={host} />
      ) : (
        <Questions ask={ask} open={open} host={host} />
      )}
      {Object.keys(host.failure?.fields ?? {}).length === 0 && (
        <Problem text={host.failure?.message} />
      )}
    </>
  );
}

interface Answerable {
  open: boolean;
  host: Host<AnswerCalls>;
}

function Permission({
  id,
  request,
  open,
  host,
}: Answerable & { id: string; request: PermissionRequest }): VNode {
  const button = (choice: 'once' | 'always' | 'reject', label: string): VNode => (
    <Button disabled={host.busy} onClick={() => host.call('permit', { ask: id, choice })}>
      {label}
    </Button>
  );
  return (
    <>
      <p>
        <strong>What it wants: {request.action}</strong>
      </p>
      <pre>{request.targets.join('\n')}</pre>
      {request.detail && request.detail !== request.targets.join('\n') && (
        <>
          <p class="hint">In full</p>
          <pre>{request.detail}</pre>
        </>
      )}
      {open && (
        <>
          <div class="actions">
            {button('once', 'Allow once')}
            {button('always', alwaysLabel(request))}
            {button('reject', 'Reject')}
          </div>
          <p class="hint">{alwaysMeans(request)}</p>
        </>
      )}
    </>
  );
}

interface Reply {
  picked: number[];
  own: string;
}

function Questions({
  ask,
  open,
  host,
}: Answerable & { ask: Exclude<Ask, { kind: 'permission' }> }): VNode {
  const questions =
    ask.kind === 'question'
      ? ask.questions
      : [
          {
            header: '',
            text: ask.headline,
            options: ask.options,
            multiple: false,
            freeText: false,
          },
        ];
  const [{ replies, note }, update] = useDraft(
    () => ({
      note: '',
      replies: questions.map((): Reply => ({ picked: [], own: '' })),
    }),
    `answer ${ask.id}`,
  );
  // An error is about the reply that was sent, and goes when that reply is changed.
  const [sent, setSent] = useState<Reply[]>([]);
  const option = ask.kind === 'decision' ? ask.options[replies[0]?.picked[0] ?? -1] : undefined;
  const send = (): unknown => {
    setSent(replies);
    if (ask.kind === 'decision')
      return host.call('decide', { ask: ask.id, option: option?.id ?? '', note });
    // OpenCode knows the options of its own questions only by their labels.
    const choices = questions.map(({ options }, index) => {
      const { picked = [], own = '' } = replies[index] ?? {};
      const labels = options.filter((_, place) => picked.includes(place)).map(({ label }) => label);
      return own.trim() ? [...labels, own] : labels;
    });
    return host.call('answer', { ask: ask.id, choices });
  };
  return (
    <div onKeyDown={onSubmitKey(() => open && !host.busy && send())}>
      {questions.map((question, index) => (
        <fieldset key={index} class="question" disabled={!open}>
          <QuestionFields
            question={question}
            group={`${ask.id} ${index}`}
            open={open}
            reply={replies[index] ?? { picked: [], own: '' }}
            onChange={(reply) => update({ replies: replies.with(index, reply) })}
          />
          {sent[index] === replies[index] && <Problem text={host.failure?.fields[index]} />}
        </fieldset>
      ))}
      {open && ask.kind === 'decision' && (
        <TextField
          label={option?.needsWords ? 'What do you want instead?' : 'Note (optional)'}
          rows={option?.needsWords ? 4 : 2}
          value={note}
          hint={
            option?.effect === 'stop' || option?.effect === 'accept'
              ? 'The task ends, so no model reads this note.'
              : undefined
          }
          error={host.failure?.fields.note}
          onChange={(text) => {
            host.forgetFailure();
            update({ note: text });
          }}
        />
      )}
      {open && (
        <Button primary disabled={host.busy} onClick={send}>
          Send Answer
        </Button>
      )}
    </div>
  );
}

function QuestionFields(props: {
  question: Question;
  group: string;
  open: boolean;
  reply: Reply;
  onChange: (reply: Reply) => void;
}): VNode {
  const { question, group, open, reply, onChange } = props;
  const { header, text, options, multiple, freeText } = question;
  const pick = (option: number, checked: boolean): void => {
    const others = reply.picked.filter((each) => each !== option);
    onChange(
      multiple
        ? { ...reply, picked: checked ? [...others, option] : others }
        : { picked: [option], own: '' },
    );
  };
  return (
    <>
      <legend class="text">
        {header && <span class="hint">{header} · </span>}
        {text}
      </legend>
      {multiple && <p class="hint">Choose all that apply.</p>}
      {options.map(({ label, description }, option) => (
        <Tick
          key={option}
          kind={multiple ? 'checkbox' : 'radio'}
          group={group}
          label={label}
          description={description}
          checked={reply.picked.includes(option)}
          onChange={(checked) => pick(option, checked)}
        />
      ))}
      {freeText && (
        <TextField
          label={multiple ? 'Something else as well' : 'Or your own answer'}
          value={reply.own}
          disabled={!open}
          onChange={(own) => onChange({ own, picked: multiple || !own ? reply.picked : [] })}
        />
      )}
    </>
  );
}
