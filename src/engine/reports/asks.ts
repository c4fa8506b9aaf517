import { conversationOf, coordinatorOf, findStep, nameOf } from '../model/queries';
import type { PermissionRequest, Question } from '../model/runtime';
import type { AskedRequest, Decision, Task } from '../model/task';

/** A permission, an OpenCode question or a decision, as the user meets it. */
export type Ask = {
  id: string;
  at: number;
  headline: string;
  asker: string;
  /** The asker's ref. */
  conversation?: string;
  /** Markdown. */
  why: string;
  standing: 'open' | 'sending' | 'unconfirmed' | 'answered' | 'expired';
  /** What the user answered, once they have. */
  given?: string;
} & (
  | { kind: 'permission'; request: PermissionRequest }
  | { kind: 'question' | 'decision'; questions: Question[] }
);

export function asksOf(task: Task): Ask[] {
  const asks = [
    ...task.requests.map((each) => fromRequest(task, each)),
    ...task.decisions.map((each) => fromDecision(task, each)),
  ];
  return asks.sort((a, b) => a.at - b.at);
}

/** What belongs under Needs you. Requests that a restart dropped stay there until Resume. */
export function inboxOf(task: Task): Ask[] {
  const resumedAt = task.phase.kind === 'interrupted' ? task.wokenAt : Infinity;
  return asksOf(task).filter(
    ({ standing, at }) =>
      standing === 'open' ||
      standing === 'unconfirmed' ||
      (standing === 'expired' && at >= resumedAt),
  );
}

const choiceLabels = { once: 'Allow once', always: 'Always', reject: 'Reject' };
const deliveryStandings = {
  pending: 'sending',
  unconfirmed: 'unconfirmed',
  accepted: 'answered',
  cancelled: 'expired',
} as const;

function fromRequest(task: Task, { request, conversation, at, standing }: AskedRequest): Ask {
  const asker = nameOf(task, conversationOf(task, conversation));
  const common = { id: request.id, at, asker, conversation, ...requestStanding(standing) };
  if (request.kind === 'permission') {
    const headline = `${request.action}: ${request.targets.join(', ')}`;
    return {
      ...common,
      kind: 'permission',
      request,
      headline,
      why: 'Your OpenCode permissions require your consent for this. Its work waits; other steps go on.',
    };
  }
  const { questions } = request;
  return {
    ...common,
    kind: 'question',
    questions,
    headline: questions[0]?.text ?? 'A question',
    why: 'It needs your answer to go on. Its work waits; other steps go on.',
  };
}

function requestStanding(standing: AskedRequest['standing']): Pick<Ask, 'standing' | 'given'> {
  if (standing.kind !== 'answered')
    return { standing: standing.kind === 'answered-elsewhere' ? 'answered' : standing.kind };
  const { answer } = standing;
  const given =
    answer.kind === 'permission'
      ? choiceLabels[answer.choice]
      : answer.choices.map((each) => each.join(', ')).join('; ');
  return { standing: deliveryStandings[standing.delivery], given };
}

function fromDecision(
  task: Task,
  { id, at, asker, question, why, options, standing }: Decision,
): Ask {
  const ref =
    asker.kind === 'step' ? findStep(task, asker.key)?.conversation : coordinatorOf(task)?.ref;
  return {
    kind: 'decision',
    id,
    at,
    why,
    headline: question,
    asker:
      asker.kind === 'engine' || ref === undefined
        ? 'Taskwright'
        : nameOf(task, conversationOf(task, ref)),
    conversation: ref,
    questions: [{ header: '', text: question, options, multiple: false, freeText: false }],
    standing:
      standing.kind === 'settled' ? 'answered' : standing.kind === 'open' ? 'open' : 'expired',
    given: standing.kind === 'settled' ? standing.choice : undefined,
  };
}

export function alwaysMeans({ action, always }: PermissionRequest): string {
  return `“Always” allows ${action} for ${always.patterns.join(', ') || 'the same request'} without asking, ${always.reach}.`;
}

export function alwaysLabel({ always }: PermissionRequest): string {
  return always.stored ? 'Always, stored for this project' : 'Always';
}
