import type { VNode } from 'preact';
import { count, followingMeans, leakLine, leakWarning, noPageText } from '../../engine/api/text';
import type { PullCalls, PullModel } from '../pull';
import { Failed, Markdown, Notice } from './content';
import { Button, TextField, Tick } from './controls';
import { useDraft, useHost } from './host';

/** What the user has not touched is absent, and follows the preview. */
interface Typed {
  title?: string;
  base?: string;
  isDraft?: boolean;
  follows?: boolean;
  /** The commit whose findings the user has called harmless. */
  allowedTip?: string;
}

export function PullPage({ model }: { model: PullModel }): VNode {
  const { preview, caveats, body, needsCommit } = model;
  const { branch, remote, url, repository, commits, existing, program, tip, leaks, replies } =
    preview;
  const { call, busy, failure } = useHost<PullCalls>();
  const [typed, update] = useDraft<Typed>(() => ({}));
  const {
    title = preview.title,
    base = preview.base ?? '',
    isDraft = false,
    follows = preview.isFollowed,
  } = typed;
  const allowsLeaks = typed.allowedTip === tip;
  const errors = failure?.fields ?? {};
  const [button, afterwards] = wordsFor(model);
  const push = (): unknown =>
    call('push', {
      tip,
      title,
      base: existing || !typed.base?.trim() || base === preview.base ? undefined : base.trim(),
      isDraft,
      follows: follows === preview.isFollowed ? undefined : follows,
      allowsLeaks,
    });
  return (
    <div class="form">
      <h1>{existing ? 'Update' : 'Create'} Pull Request</h1>
      <p>
        Pushes <code>{branch}</code> to <strong>{remote}</strong> ({url}), with{' '}
        {count(commits.length, 'new commit')}.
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
      {leaks.length > 0 && (
        <Notice>
          {leakWarning}
          <ul>
            {leaks.map(leakLine).map((line) => (
              <li key={line}>
                <code>{line}</code>
              </li>
            ))}
          </ul>
          <Tick
            kind="checkbox"
            group="leaks"
            label="None of these is a secret, so push them"
            checked={allowsLeaks}
            onChange={(ticked) => update({ allowedTip: ticked ? tip : undefined })}
          />
        </Notice>
      )}
      {program && !existing && (
        <TextField
          label="Title"
          value={title}
          error={errors.title}
          onChange={(text) => update({ title: text })}
        />
      )}
      {repository && !existing && (
        <TextField
          label="Base"
          value={base}
          error={errors.base}
          hint={`The branch of ${repository} to merge into.`}
          onChange={(text) => update({ base: text })}
        />
      )}
      {program && !existing && (
        <Tick
          kind="checkbox"
          group="draft"
          label="Open it as a draft"
          checked={isDraft}
          onChange={(ticked) => update({ isDraft: ticked })}
        />
      )}
      {program && preview.cannotFollow && <p class="hint">{preview.cannotFollow}</p>}
      {program && !preview.cannotFollow && (
        <Tick
          kind="checkbox"
          group="follow"
          label="Follow it until it is merged"
          description={followingMeans}
          checked={follows}
          onChange={(ticked) => update({ follows: ticked })}
        />
      )}
      {replies.length > 0 && (
        <>
          <h2>Replies that are posted after the push</h2>
          <ul>
            {replies.map((reply, index) => (
              <li key={index}>{reply}</li>
            ))}
          </ul>
        </>
      )}
      {!errors.title && !errors.base && <Failed text={failure?.message} />}
      <div class="actions">
        <Button
          primary
          disabled={busy || (!needsCommit && leaks.length > 0 && !allowsLeaks)}
          onClick={needsCommit ? () => call('commitFirst', undefined) : push}
        >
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

function wordsFor({ preview, needsCommit }: PullModel): [button: string, afterwards: string] {
  const { existing, program, comparePage, repository } = preview;
  if (needsCommit)
    return ['Commit and Push…', 'You see the commit first, and then this page again.'];
  if (existing) return ['Push', "Pushing updates the branch's pull request."];
  if (program) return ['Push and Create', `The pull request is created with ${program}.`];
  return comparePage
    ? ['Push and Open in Browser', 'The description is copied to your clipboard.']
    : ['Push', noPageText(repository)];
}
