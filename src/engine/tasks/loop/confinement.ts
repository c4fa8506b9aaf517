// Decides which sandbox a command gets, from the user's settings and its task's terms.

import { isEqual, map, uniqBy } from 'lodash-es';
import type { Ports } from '../../model/ports';
import type {
  AllowedPath,
  Fence,
  FenceRequest,
  SandboxState,
  SandboxTerms,
} from '../../model/sandbox';
import { refuseWithoutSandbox } from '../../reports/sandbox';
import type { TaskStore } from './store';

/** With `again`, a sandbox that was missing is looked for once more. */
export async function sandboxStateOf(
  { settings, sandbox }: Ports,
  terms: SandboxTerms = {},
  { again = false } = {},
): Promise<SandboxState> {
  const own = settings.sandbox();
  const isRequired = [own.mode, terms.mode].includes('required');
  if (!isRequired && own.mode === 'off') return { kind: 'off', by: 'settings' };
  if (!isRequired && terms.mode === 'off') return { kind: 'off', by: 'config' };
  const lack = await sandbox.lack({ again });
  if (lack) return { kind: 'unavailable', isRequired, ...lack };
  const from = (by: AllowedPath['by'], paths: string[] = []): AllowedPath[] =>
    paths.map((each) => ({ path: each, by }));
  const allowWrite = [
    ...from('settings', own.allowWrite),
    ...from('config', terms.allowWrite),
    ...from('always', sandbox.alwaysAllowed()),
    ...from('task', terms.granted),
  ];
  return { kind: 'on', allowWrite: uniqBy(allowWrite, 'path') };
}

/** Tests the sandbox before work begins, and refuses if one is required and there is none. */
export async function requireSandbox(ports: Ports, terms: SandboxTerms | undefined): Promise<void> {
  refuseWithoutSandbox(await sandboxStateOf(ports, terms, { again: true }));
}

/** Returns nothing where commands run without a sandbox. */
export async function fenceFor(
  ports: Ports,
  terms: SandboxTerms | undefined,
  place: Omit<FenceRequest, 'allowWrite'>,
): Promise<Fence | undefined> {
  const state = await sandboxStateOf(ports, terms);
  refuseWithoutSandbox(state);
  if (state.kind !== 'on') return undefined;
  return ports.sandbox.fence({ ...place, allowWrite: map(state.allowWrite, 'path') });
}

/** Records the sandbox for the task's report. Once commands have run without one, the report goes on saying so. */
export async function noteSandbox(ports: Ports, tasks: TaskStore, id: string): Promise<void> {
  const state = await sandboxStateOf(ports, tasks.get(id).setup.sandbox);
  const { sandbox: noted = { kind: 'on', allowWrite: [] }, commands } = tasks.get(id);
  const hasRunWithout = noted.kind !== 'on' && commands.length > 0;
  if (!hasRunWithout && !isEqual(state, noted)) tasks.emit(id, { type: 'sandbox-noted', state });
}
