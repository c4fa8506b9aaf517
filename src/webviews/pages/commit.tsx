import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { count } from '../../engine/api/text';
import type { Inclusion } from '../../engine/api/views';
import type { CommitCalls, CommitModel, CommitProposal } from '../commit';
import { Failed, Notice } from './content';
import { Button, Problem, TextField, Tick } from './controls';
import { useDraft, useHost } from './host';

/** What the user has not touched is absent, and follows the proposal. */
interface Typed {
  name?: string;
  message?: string;
  inclusion?: Inclusion;
  keepsCommits?: boolean;
  check?: boolean;
}

export function CommitPage({ model }: { model: CommitModel }): VNode {
  const reading = useHost<CommitCalls>();
  const [typed, update] = useDraft<Typed>(() => ({}));
  const [proposal, setProposal] = useState<CommitProposal>();
  const propose = (name?: string): void =>
    void reading
      .call('propose', { name, keepsCommits: typed.keepsCommits })
      .then((next) => next && setProposal(next));
  useEffect(() => propose(typed.name), [typed.keepsCommits]);
  return (
    <div class="form">
      <h1>Commit to Branch</h1>
      <p class="hint">
        The changes of “{model.taskTitle}”. Your checkout, index and uncommitted work stay as they
        are.
      </p>
      <Failed text={reading.failure?.message} />
      {proposal ? (
        <CommitForm proposal={proposal} typed={typed} update={update} onNamed={propose} />
      ) : (
        reading.busy && <p role="status">Reading the repository…</p>
      )}
    </div>
  );
}

function CommitForm(props: {
  proposal: CommitProposal;
  typed: Typed;
  update: (change: Typed) => void;
  onNamed: (name: string) => void;
}): VNode {
  const { proposal, typed, update, onNamed } = props;
  const { call, busy, failure } = useHost<CommitCalls>();
  const {
    name = proposal.name,
    message = proposal.message,
    inclusion = proposal.inclusion,
    keepsCommits = false,
    check = true,
  } = typed;
  const { choices, exists, canCheck } = proposal;
  const chosen = choices.find((each) => each.inclusion === inclusion);
  const errors = failure?.fields ?? {};
  const addsToOwn = exists && name === proposal.name;
  return (
    <>
      <TextField
        label="Branch"
        autofocus
        value={name}
        error={errors.name}
        hint={
          addsToOwn
            ? "This is the task's own branch, which gets another commit."
            : `A new branch, from ${proposal.start.slice(0, 7)}.`
        }
        onChange={(text) => update({ name: text })}
        onBlur={() => exists && !addsToOwn && onNamed(name)}
      />
      {(chosen?.needsMessage !== false || !keepsCommits) && (
        <TextField
          label="Message"
          rows={6}
          value={message}
          error={errors.message}
          onChange={(text) => update({ message: text })}
        />
      )}
      {proposal.agentCommits.length > 0 && (
        <Tick
          kind="checkbox"
          group="keep"
          label={`Keep the ${count(proposal.agentCommits.length, 'commit')} that the agents made`}
          description="A commit with a line that the review does not show is folded into the next."
          checked={keepsCommits}
          onChange={(ticked) => update({ keepsCommits: ticked })}
        />
      )}
      {keepsCommits && (
        <>
          <p class="hint">
            {chosen?.needsMessage === false
              ? 'These commits contain the whole change.'
              : 'The message above is for what these commits leave out.'}
          </p>
          {proposal.agentCommits.map((text, index) => (
            <pre key={index}>{text}</pre>
          ))}
        </>
      )}
      {proposal.caveats.map((caveat) => (
        <Notice key={caveat}>{caveat}</Notice>
      ))}
      {(choices.length > 1 || !proposal.inclusion) && (
        <fieldset class="question">
          <legend>Which changes should be committed to the branch?</legend>
          {choices.map((each) => (
            <Tick
              key={each.inclusion}
              kind="radio"
              group="inclusion"
              label={each.label}
              description={each.detail}
              checked={each === chosen}
              onChange={() => update({ inclusion: each.inclusion })}
            />
          ))}
        </fieldset>
      )}
      <Problem text={errors.inclusion} />
      {chosen && (
        <details>
          <summary>{count(chosen.files.length, 'file')}</summary>
          <ul>
            {chosen.files.map((file) => (
              <li key={file}>
                <code>{file}</code>
              </li>
            ))}
          </ul>
        </details>
      )}
      {chosen?.unchecked && (
        <Notice>
          {chosen.unchecked}
          {canCheck && (
            <Tick
              kind="checkbox"
              group="check"
              label="Run the checks on the branch"
              checked={check}
              onChange={(ticked) => update({ check: ticked })}
            />
          )}
        </Notice>
      )}
      {Object.keys(errors).length === 0 && <Failed text={failure?.message} />}
      <div class="actions">
        <Button
          primary
          disabled={busy}
          onClick={() =>
            call('commit', {
              name,
              message,
              inclusion,
              keepsCommits,
              check: check && canCheck && !!chosen?.unchecked,
            })
          }
        >
          Commit
        </Button>
        <span class="hint" role="status">
          {busy ? 'Committing, with your hooks…' : 'Nothing is pushed.'}
        </span>
      </div>
    </>
  );
}
