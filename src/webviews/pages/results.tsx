import type { ComponentProps, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { OverviewCalls } from '../overview';
import type { BranchCard } from '../branch-card';
import type { Attention, ResultCard } from '../result-cards';
import { ActionButtons, Link, Notice } from './content';
import { Icon } from './controls';
import { type Host, useHost } from './host';
import { Menu } from './menu';

type Call = Host<OverviewCalls>['call'];

/** The actions of a task's only result are among the page's own. */
export function Result({
  card,
  isOnly,
  call,
}: {
  card: ResultCard;
  isOnly: boolean;
  call: Call;
}): VNode {
  const { worktree, name, status, actions, isWaiting, merging, leftOut } = card;
  const reading = useHost<OverviewCalls>();
  const [fit, setFit] = useState<Attention>();
  useEffect(() => {
    let isCurrent = true;
    const look = async (id: string): Promise<void> => {
      const next = await reading.call('fit', id);
      if (!isCurrent) return;
      setFit(next);
      if (next?.isTemporary) setTimeout(() => isCurrent && void look(id), 3000);
    };
    if (isWaiting && worktree) void look(worktree);
    else setFit(undefined);
    return () => (isCurrent = false);
  }, [card]);
  const run = (command: string, file?: string): unknown =>
    call('onResult', { command, worktree, file });
  const attention = merging ?? leftOut ?? fit;
  return (
    <div class="card" role="group" aria-label={name}>
      <div class="list-row">
        <p>
          <Icon name={worktree ? 'repo-clone' : 'files'} /> <strong>{name}:</strong> {status}
        </p>
        {!isOnly && <Buttons actions={actions.slice(0, 1)} onRun={run} />}
        {!isOnly && <Menu label={`Actions for ${name}`} actions={actions.slice(1)} onRun={run} />}
      </div>
      {attention && (
        <Notice>
          {attention.text}
          {/* A long list scrolls, which the keyboard can do only if the list takes the focus. */}
          <ul tabIndex={attention.files.length > 8 ? 0 : undefined}>
            {attention.files.map(({ path, why }) => (
              <li key={path}>
                {merging ? (
                  <Link onClick={() => run('openConflict', path)}>{path}</Link>
                ) : (
                  <code>{path}</code>
                )}
                : {why}
              </li>
            ))}
          </ul>
          {attention.excerpt && <pre tabIndex={0}>{attention.excerpt}</pre>}
          <Buttons actions={attention.actions} leads={attention !== fit} onRun={run} />
        </Notice>
      )}
    </div>
  );
}

export function Branch({ card, call }: { card: BranchCard; call: Call }): VNode {
  const { name, lines, pullRequest, moves } = card;
  const { failing = [], comments = [] } = pullRequest ?? {};
  return (
    <div class="card" role="group" aria-label="Branch">
      <p>
        <Icon name="git-branch" /> <strong>Branch:</strong> <code>{name}</code>
        {pullRequest && (
          <>
            {' '}
            · <a href={pullRequest.address}>
              Pull request {pullRequest.address.split('/').at(-1)}
            </a>{' '}
            · {pullRequest.status}
          </>
        )}
      </p>
      {failing.map(({ id, name: check, url }) => (
        <p key={id}>
          <Icon name="error" /> {url ? <a href={url}>{check}</a> : check} failed.
        </p>
      ))}
      {comments.map(({ id, author, excerpt, url }) => (
        <p key={id}>
          <Icon name="comment" /> {url ? <a href={url}>{author}</a> : author}: {excerpt}
        </p>
      ))}
      {lines.map((line) => (
        <p key={line} class="hint">
          {line}
        </p>
      ))}
      <Buttons actions={moves} onRun={(command) => call('onResult', { command })} />
    </div>
  );
}

function Buttons({ leads = false, ...props }: ComponentProps<typeof ActionButtons>): VNode | null {
  return props.actions.length === 0 ? null : (
    <div class="actions">
      <ActionButtons {...props} leads={leads} />
    </div>
  );
}
