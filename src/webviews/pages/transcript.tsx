import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Line, TranscriptCalls, TranscriptModel } from '../transcript';
import { Composer } from './composer';
import { Problem } from './controls';
import { useHost } from './host';
import { Doing } from './live';
import { Menu } from './menu';
import { TranscriptLine } from './transcript-line';

const actions = [
  { command: 'openInTerminal', label: 'Open in OpenCode', icon: 'terminal' },
  { command: 'copy', label: 'Copy Markdown', icon: 'copy' },
  { command: 'save', label: 'Save As…', icon: 'save' },
] as const;

export function TranscriptPage({ model }: { model: TranscriptModel }): VNode {
  const { call, failure } = useHost<TranscriptCalls>();
  const lines = useLines(model, () => call('reload'));
  const [activity] = model.live;
  useFollowing(activity !== undefined, [lines, activity]);
  // The same element for the same line, so that only new lines are drawn.
  const drawn = useRef(new WeakMap<Line, VNode>()).current;
  const elements = useMemo(
    () =>
      lines.map((line, index) => {
        const element = drawn.get(line) ?? (
          <TranscriptLine key={index} line={line} onFile={(file) => call('openFile', file)} />
        );
        drawn.set(line, element);
        return element;
      }),
    [lines],
  );
  return (
    <>
      <div class="heading">
        <h1>{model.title}</h1>
        <div class="actions">
          <Menu
            label="More Actions"
            actions={[...actions]}
            onRun={(command) => call(command as (typeof actions)[number]['command'])}
          />
        </div>
      </div>
      <Problem text={failure?.message} />
      {lines.length === 0 && <p class="hint">Nothing has been said yet.</p>}
      <div class="transcript">{elements}</div>
      {activity && (
        <p>
          <Doing activity={activity} />
        </p>
      )}
      <Composer recipients={model.recipients} />
    </>
  );
}

/** All lines so far, with the recent ones in their place. `onGap` is for when some have been missed. */
function useLines({ lines: whole, recent = [] }: TranscriptModel, onGap: () => unknown): Line[] {
  const known = useRef({ whole, lines: whole });
  if (known.current.whole !== whole) known.current = { whole, lines: whole };
  const { lines } = known.current;
  const joint = lines.findIndex(({ message }) => message === recent[0]?.message);
  const hasGap = recent.length > 0 && joint < 0;
  useEffect(() => void (hasGap && onGap()), [hasGap]);
  return (known.current.lines = useMemo(
    () => (joint < 0 ? lines : [...lines.slice(0, joint), ...recent]),
    [whole, recent.length > 0 && recent],
  ));
}

/** Keeps the end in view, unless the user has scrolled away from it. */
function useFollowing(fromStart: boolean, changes: unknown[]): void {
  const follows = useRef(fromStart);
  useEffect(() => {
    let last = scrollY;
    const onScroll = (): void => {
      const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 40;
      follows.current = isAtEnd || (follows.current && scrollY >= last);
      last = scrollY;
    };
    addEventListener('scroll', onScroll);
    return () => removeEventListener('scroll', onScroll);
  }, []);
  useLayoutEffect(() => {
    if (follows.current) scrollTo(0, document.documentElement.scrollHeight);
  }, changes);
}
