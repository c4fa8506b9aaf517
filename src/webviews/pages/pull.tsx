import type { VNode } from 'preact';
import { count } from '../../engine/api/text';
import type { PullCalls, PullModel } from '../pull';
import { Failed, Markdown, Notice } from './content';
import { Button, TextField } from './controls';
import { useDraft, useHost } from './host';

export function PullPage({ model: { preview, caveats, body } }: { model: PullModel }): VNode {
  const { branch, remote, url, base, commits, existing, program, comparePage, tip } = preview;
  const { call, busy, failure } = useHost<PullCalls>();
  const [{ title = preview.title }, update] = useDraft<{ title?: string }>(() => ({}));
  const [button, afterwards] = existing
    ? ['Push', 'That updates its pull request.']
    : program
      ? ['Push and Create', `It is created with ${program}.`]
      : comparePage
        ? ['Push and Open in Browser', 'The body goes onto your clipboard.']
        : ['Push', 'That remote is a folder, so it has no pull requests.'];
  return (
    <div class="form">
      <h1>{existing ? 'Update' : 'Create'} Pull Request</h1>
      <p>
        Pushes <code>{branch}</code> to <strong>{remote}</strong> ({url})
        {base && (
          <>
            , for <code>{base}</code>
          </>
        )}
        , with {count(commits.length, 'new commit')}.
      </p>
      <ul>
        {commits.map(({ id, subject }) => (
          <li key={id}>
            <code>{id.slice(0, 7)}</code> {subject}
          </li>
        ))}
      </ul>
      {caveats.map((caveat) => (
        <Notice key={caveat}>{caveat}</Notice>
      ))}
      {program && !existing && (
        <TextField
          label="Title"
          value={title}
          error={failure?.fields.title}
          onChange={(text) => update({ title: text })}
        />
      )}
      {!failure?.fields.title && <Failed text={failure?.message} />}
      <div class="actions">
        <Button primary disabled={busy} onClick={() => call('push', { tip, title })}>
          {button}
        </Button>
        <span class="hint" role="status">
          {busy ? 'Pushing…' : afterwards}
        </span>
      </div>
      {!existing && (
        <>
          <h2>Its body</h2>
          <div class="framed">
            <Markdown content={body} onFile={(file) => call('openFile', file)} />
          </div>
        </>
      )}
    </div>
  );
}
