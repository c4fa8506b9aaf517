import type { VNode } from 'preact';
import { messageStatus } from '../../engine/api/text';
import type { SentMessage } from '../../engine/api/views';
import type { MessagingCalls, Recipient } from '../messaging';
import { AttachingField, type Written } from './attaching';
import { onSubmitKey, submitKey } from './content';
import { Button, Icon, Problem, Select } from './controls';
import { useDraft, useHost } from './host';

/** It stays for as long as it holds text, even if nobody is left to send that to. */
export function Composer({ recipients }: { recipients: Recipient[] }): VNode | null {
  const [draft, update] = useDraft<Written & { to?: Recipient }>(
    () => ({ text: '', attachments: [] }),
    'message',
  );
  const { call, busy, failure, forgetFailure } = useHost<MessagingCalls>();
  const { text, attachments } = draft;
  const isBlank = !text && attachments.length === 0;
  const isListed = recipients.some(({ step }) => step === draft.to?.step);
  // What is being written to one step never goes to another.
  const to = isListed || !isBlank ? (draft.to ?? recipients[0]) : recipients[0];
  if (!to) return null;
  const choices = recipients.some(({ step }) => step === to.step)
    ? recipients
    : [...recipients, to];
  if (recipients.length === 0 && isBlank) return null;

  const send = async (): Promise<void> => {
    if (busy || !(await call('send', { text, attachments, step: to.step }))) return;
    // The user may have begun the next message while this one was on its way.
    update((current) => ({
      text: current.text.startsWith(text)
        ? current.text.slice(text.length).trimStart()
        : current.text,
      attachments: current.attachments.filter((file) => !attachments.includes(file)),
    }));
  };
  return (
    <div class="composer" onKeyDown={onSubmitKey(send)}>
      <AttachingField
        label="Message"
        rows={2}
        placeholder="Tell the agent what to do, in your own words"
        written={draft}
        onChange={(change) => {
          forgetFailure();
          update((current) => ({ ...change(current), to }));
        }}
      />
      <Problem text={failure?.message} />
      <div class="field-row">
        {choices.length > 1 && (
          <Select
            label="To"
            value={to.step ?? ''}
            choices={choices.map(({ step = '', name }) => ({ value: step, label: name }))}
            onChange={(key) => update({ to: choices.find(({ step = '' }) => step === key) })}
          />
        )}
        <Button icon="send" disabled={busy} onClick={send}>
          Send
        </Button>
        <span class="hint">{submitKey}</span>
      </div>
    </div>
  );
}

const icons: Record<SentMessage['status'], string> = {
  sending: 'clock',
  waiting: 'clock',
  delivered: 'check',
  undelivered: 'warning',
};

export function Messages({ messages }: { messages: SentMessage[] }): VNode {
  return (
    <div role="log" aria-label="Messages">
      {messages.map((message) => (
        <div key={message.id} class="said">
          <p class="text">{message.text}</p>
          <p class="hint">
            <Icon name={icons[message.status]} />{' '}
            <span class="sentence">{messageStatus(message)}</span>
            {message.deliveredAt && ` at ${new Date(message.deliveredAt).toLocaleTimeString()}`}
            {message.attachments.length > 0 && ` · with ${message.attachments.join(', ')}`}
          </p>
          {message.imageWarning && (
            <p class="tone-attention">
              <Icon name="warning" /> {message.imageWarning}
            </p>
          )}
        </div>
      ))}
    </div>
  );
}
