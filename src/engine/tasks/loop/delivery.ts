import { messageOf, Refusal } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { Setup } from '../../model/task';

/** Refuses a task whose result could never go where `whenReady` says, before a model is paid for it. */
export async function requireWayToDeliver(ports: Ports, { whenReady }: Setup): Promise<void> {
  if (whenReady !== 'branch' && whenReady !== 'pull-request') return;
  const refuse = (why: string): never => {
    const message = `The task was not started, because its result could not be delivered. ${why}`;
    throw new Refusal('not-allowed', message, { reason: 'undeliverable' });
  };
  if (!ports.worktrees.commitOf('HEAD'))
    refuse('A branch needs a commit to start from, and this repository has none yet.');
  if (whenReady === 'branch') return;
  const { branch } = await ports.checkout.heads(ports.directory);
  await ports.remotes
    .destinationOf('HEAD', { began: branch })
    .catch((error: unknown) => refuse(messageOf(error)));
}
