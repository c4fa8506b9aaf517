import { useState } from 'preact/hooks';
import type { Failure } from '../../engine/api/errors';
import { systemZone } from '../../engine/api/text';
import type { Call, ToPage } from '../protocol';

/** A page's `params`, and each of its drafts under that draft's key. */
type SavedState = Record<string, unknown>;

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): SavedState | undefined;
  setState(state: SavedState): void;
};

const editor = acquireVsCodeApi();
const waiting = new Map<number, (reply: Extract<ToPage, { kind: 'reply' }>) => void>();
let lastId = 0;
let subject: string | undefined;

/** What the page has to draw. */
export type Shown = { subject: string; isNew: boolean; isRestricted: boolean } & (
  { model: object } | { problem: string }
);

export function connect(show: (shown: Shown) => void): void {
  let model: object | undefined;
  let isRestricted = false;
  window.addEventListener('message', ({ data, origin }: MessageEvent<ToPage>) => {
    if (origin !== window.origin) return;
    if (data.kind === 'reply') return waiting.get(data.id)?.(data);
    const isNew = data.subject !== subject;
    if (data.kind === 'patch') {
      if (!model || isNew) return;
      model = { ...model, ...data.patch };
      return show({ subject: data.subject, isNew, isRestricted, model });
    }
    // After a reload, the saved draft is the first subject's.
    const keepsDraft = !isNew || subject === undefined;
    editor.setState({ ...(keepsDraft && editor.getState()), params: data.params });
    subject = data.subject;
    model = data.kind === 'model' ? keepingUnchanged(data.model as object, model) : undefined;
    isRestricted = data.isRestricted ?? false;
    show({
      subject,
      isNew,
      isRestricted,
      ...(data.kind === 'broken' ? { problem: data.message } : { model: model as object }),
    });
  });
  editor.postMessage({ readyIn: systemZone() });
}

/** A part that has not changed keeps its identity, so that a page can skip drawing it again. */
function keepingUnchanged(next: object, before: object = {}): object {
  const earlier = new Map<string, unknown>(Object.entries(before));
  return Object.fromEntries(
    Object.entries(next).map(([name, value]: [string, unknown]) => [
      name,
      JSON.stringify(value) === JSON.stringify(earlier.get(name)) ? earlier.get(name) : value,
    ]),
  );
}

/** As a function, it is given the draft as it is by then, for a change that comes after a wait. */
export type Change<T> = Partial<T> | ((current: T) => Partial<T>);

/** Page state that survives a hidden tab and a reload. */
export function useDraft<T extends object>(
  initial: () => T,
  key = 'draft',
): [T, (change: Change<T>) => void] {
  const [draft, setDraft] = useState<T>(() => ({
    ...initial(),
    ...(editor.getState()?.[key] as T | undefined),
  }));
  const update = (change: Change<T>): void =>
    setDraft((current) => {
      const next = { ...current, ...(typeof change === 'function' ? change(current) : change) };
      editor.setState({ ...editor.getState(), [key]: next });
      editor.postMessage({ subject, typed: true });
      return next;
    });
  return [draft, update];
}

type ArgsOf<C> = C extends Call<infer Args, unknown, never> ? Args : never;
type ResultOf<C> = C extends Call<unknown, infer Result, never> ? Result : never;

export interface Host<Calls> {
  /** Resolves with nothing when the call fails, and `failure` then says why. */
  call: <Name extends keyof Calls & string>(
    name: Name,
    ...args: undefined extends ArgsOf<Calls[Name]> ? [ArgsOf<Calls[Name]>?] : [ArgsOf<Calls[Name]>]
  ) => Promise<ResultOf<Calls[Name]> | undefined>;
  busy: boolean;
  failure?: Failure;
  /** For when the user has changed what the failure was about. */
  forgetFailure: () => void;
}

export function useHost<Calls>(): Host<Calls> {
  const [underway, setUnderway] = useState(0);
  const [failure, setFailure] = useState<Failure>();
  const call: Host<Calls>['call'] = (name, ...[args]) =>
    new Promise((resolve) => {
      const id = ++lastId;
      waiting.set(id, (reply) => {
        waiting.delete(id);
        setUnderway((count) => count - 1);
        setFailure(reply.failure);
        resolve(reply.value as never);
      });
      setUnderway((count) => count + 1);
      editor.postMessage({ subject, id, name, args });
    });
  return { call, busy: underway > 0, failure, forgetFailure: () => setFailure(undefined) };
}
