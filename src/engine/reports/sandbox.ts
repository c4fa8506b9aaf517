import { difference, uniq } from 'lodash-es';
import { Refusal } from '../base/errors';
import { listed } from '../base/prose';
import { declinedWrites } from '../model/queries';
import type { AllowedPath, SandboxState } from '../model/sandbox';
import type { Task } from '../model/task';
import { code, withCodeSpans } from './markdown';

const sources: Record<AllowedPath['by'], string> = {
  settings: 'from your settings',
  config: 'from .taskwright/config.jsonc',
  always: 'always allowed by you',
  task: 'allowed by you for this task',
};

/** What the user should know of the sandbox before a task starts. Backticks mark commands and paths. Empty for the usual one. */
export function sandboxText(state: SandboxState): string {
  if (state.kind === 'on')
    return state.allowWrite.length > 0
      ? `The sandbox also lets commands write to ${allowedText(state.allowWrite)}.`
      : '';
  if (state.kind === 'off')
    return `The sandbox is turned off ${whereOff(state.by)}, so commands can write wherever you can.`;
  const consequence = state.isRequired
    ? 'A sandbox is required but none is available, so no task or check can start.'
    : 'There is no sandbox, so commands can write wherever you can.';
  return `${consequence} ${state.cause} ${state.remedy}`;
}

export function refuseWithoutSandbox(state: SandboxState): void {
  if (state.kind === 'unavailable' && state.isRequired)
    throw new Refusal('not-allowed', sandboxText(state), { reason: 'sandbox-required' });
}

/** For a report, as Markdown. */
export function sandboxNotes(task: Task): string[] {
  const { sandbox, commands, edits } = task;
  const allowed = sandbox?.kind === 'on' ? sandbox.allowWrite.map(({ path }) => path) : [];
  const declined = difference(declinedWrites(task), allowed);
  const refused = uniq(
    [...commands, ...edits].flatMap(({ refusedWrites = [] }) =>
      refusedWrites.flatMap(({ path, needs = '' }) => (allowed.includes(needs) ? [] : path)),
    ),
  );
  return [
    ...(sandbox ? [withCodeSpans(pastText(sandbox))] : []),
    refused.length > 0 && `The sandbox refused writes to ${listed(refused.map(code), 5)}.`,
    declined.length > 0 && `You did not allow writes to ${listed(declined.map(code), 5)}.`,
  ].flatMap((note) => note || []);
}

function pastText(state: SandboxState): string {
  if (state.kind === 'on') return sandboxText(state);
  const why =
    state.kind === 'off'
      ? `The sandbox is turned off ${whereOff(state.by)}.`
      : `${state.cause} ${state.remedy}`;
  return `This task ran without a sandbox, so its commands could write wherever you can. ${why}`;
}

function whereOff(by: 'settings' | 'config'): string {
  return by === 'settings' ? 'in your settings' : 'in .taskwright/config.jsonc';
}

function allowedText(paths: AllowedPath[]): string {
  return listed(
    paths.map(({ path, by }) => `\`${path}\` (${sources[by]})`),
    Infinity,
  );
}
