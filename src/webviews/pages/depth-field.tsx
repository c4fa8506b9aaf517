import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Depth } from '../../engine/api/views';
import type { DefaultsCalls } from '../defaults';
import { Button, Problem, TextField } from './controls';
import { useHost } from './host';

export function DepthField(): VNode {
  const reader = useHost<DefaultsCalls>();
  const writer = useHost<DefaultsCalls>();
  const [depth, setDepth] = useState<Depth>();
  const [typed, setTyped] = useState<string>();
  /** It was written, and OpenCode has not been read since. */
  const [unconfirmed, setUnconfirmed] = useState(false);
  /** Enter and then leaving the field must not save twice, nor repeat a save that failed. */
  const tried = useRef<string>(undefined);

  const read = async (): Promise<void> => {
    const found = await reader.call('readDepth');
    setDepth(found);
    if (!found || found.effective.kind === 'unknown') return;
    setUnconfirmed(false);
    setTyped((current) => (current === tried.current ? undefined : current));
  };
  useEffect(() => void read(), []);

  const save = async (text: string | undefined): Promise<void> => {
    if (text === undefined || text === tried.current || text.trim() === depth?.saved) return;
    tried.current = text;
    setTyped(text);
    if (!(await writer.call('saveDepth', text))) return;
    setUnconfirmed(true);
    await read();
  };
  const edit = (text: string | undefined): void => {
    tried.current = undefined;
    setTyped(text);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Enter') void save(typed);
    if (event.key === 'Escape') edit(undefined);
  };
  const invalid = writer.failure?.fields.depth;
  useEffect(() => void (writer.failure && !invalid && edit(undefined)), [writer.failure]);

  const busy = reader.busy || writer.busy;
  return (
    <>
      <div class="field-row">
        <TextField
          label="Subagent nesting depth"
          placeholder="Inherited"
          value={typed ?? depth?.saved ?? ''}
          readOnly={unconfirmed || !depth}
          onChange={edit}
          onKeyDown={onKeyDown}
          onBlur={() => void save(typed)}
        />
        <Button disabled={unconfirmed || !depth?.saved} onClick={() => save('')}>
          Inherit
        </Button>
        {!busy && (unconfirmed || depth?.effective.kind !== 'known') && (
          <Button onClick={read}>Refresh project depth</Button>
        )}
      </div>
      <Problem text={invalid ? typed && invalid : (writer.failure ?? reader.failure)?.message} />
      <p role="status">{busy ? 'Asking OpenCode…' : describe(depth, unconfirmed)}</p>
      <p class="hint">
        OpenCode’s own setting, saved in this project’s OpenCode config. A worker that is a subagent
        is at depth 1, so it needs 2 to call helpers of its own.
      </p>
    </>
  );
}

function describe(depth: Depth | undefined, unconfirmed: boolean): string {
  const { saved = '', effective = { kind: 'unknown', cause: '' } } = depth ?? {};
  if (effective.kind === 'unknown') {
    return `Effective depth: unknown. ${unconfirmed ? 'Your change is not confirmed. ' : ''}${effective.cause}`;
  }
  const now = `Effective depth: ${effective.depth}.`;
  if (effective.kind === 'waiting')
    return `${now} Your change takes effect for the first task that starts after the running work has ended.`;
  return saved && saved !== String(effective.depth)
    ? `${now} Another OpenCode config overrides this project’s, or it was edited after OpenCode started.`
    : now;
}
