import { uniq } from 'lodash-es';
import { hour } from '../base/clock';
import { describeInstant, describeTime, systemZone } from '../base/dates';
import type { Conversation, Task } from '../model/task';

/** Says what a conversation waits for, and until when. Returns nothing if it does not wait for its provider. */
export function waitText({ wait, retry }: Conversation): string | undefined {
  if (!wait || wait.stage === 'answering' || wait.kind === 'opencode')
    return retry && `Waiting for the provider, next try at ${describeTime(retry.nextAt)}`;
  const { kind, stage, provider, until, failedAt } = wait;
  const zone = systemZone();
  const time =
    until - failedAt > 12 * hour ? describeInstant(until, zone, zone) : describeTime(until);
  if (stage === 'trying')
    return kind === 'silence'
      ? `Waiting for ${provider} to answer, until ${time}`
      : `Waiting for ${provider}, trying now`;
  return kind === 'limit'
    ? `Waiting until ${time} for the limit at ${provider} to reset`
    : `Waiting for ${provider} to come back, next try at ${time}`;
}

/** Says why a task's conversations wait for their providers. */
export function waitCauses({ conversations }: Task): string[] {
  const causes = conversations
    .filter(waitText)
    .map(({ wait, retry }) =>
      wait
        ? `The task continues by itself once ${wait.provider} works again. ${wait.cause}`
        : `The provider failed: ${retry?.reason}`,
    );
  return uniq(causes);
}
