import { fits, listed, paragraphs } from '../base/prose';
import { isUsers } from '../evidence/checks';
import type { CheckName } from '../model/evidence';
import {
  conversationOf,
  coordinatorOf,
  findStep,
  nameOf,
  optionsOf,
  requiresWords,
} from '../model/queries';
import type { PermissionRequest, Question } from '../model/runtime';
import type { AskedRequest, Decision, DecisionOption, Task } from '../model/task';
import { failingChecks } from './checks';
import { code } from './markdown';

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
  /** Markdown: the part of `why` that a short form of it must not leave out. */
  warning?: string;
  status: 'open' | 'sending' | 'unconfirmed' | 'answered' | 'expired';
  /** What the user answered, once they have. */
  given?: string;
} & (
  | { kind: 'permission'; request: PermissionRequest }
  | { kind: 'question'; questions: Question[] }
  | {
      kind: 'decision';
      /** With `needsWords`, an option is refused without the user's own words. */
      options: (DecisionOption & { needsWords: boolean })[];
      /** The user's own checks that it is about, which they can correct instead of answering. */
      correctable: CheckName[];
      /** A line says all there is to know, so it can be answered from a short list. */
      isSimple: boolean;
    }
);

export function asksOf(task: Task): Ask[] {
  const asks = [
    ...task.requests.filter(({ byEngine }) => !byEngine).map((each) => fromRequest(task, each)),
    ...task.decisions.map((each) => fromDecision(task, each)),
  ];
  return asks.sort((a, b) => a.at - b.at);
}

/** What belongs under Needs you. Requests that a restart dropped stay there until Resume. */
export function inboxOf(task: Task): Ask[] {
  const resumedAt = task.phase.kind === 'interrupted' ? task.wokenAt : Infinity;
  return asksOf(task).filter(
    ({ status, at }) =>
      status === 'open' || status === 'unconfirmed' || (status === 'expired' && at >= resumedAt),
  );
}

const choiceLabels = { once: 'Allow once', always: 'Always', reject: 'Reject' };
const deliveryStatuses = {
  pending: 'sending',
  unconfirmed: 'unconfirmed',
  accepted: 'answered',
  cancelled: 'expired',
} as const;

function fromRequest(
  task: Task,
  { request, conversation, at, status, strayChanges }: AskedRequest,
): Ask {
  const warning = strayLine(strayChanges) || undefined;
  const asker = nameOf(task, conversationOf(task, conversation));
  const common = { id: request.id, at, asker, conversation, warning, ...requestStatus(status) };
  if (request.kind === 'permission') {
    const headline = `${request.action}: ${request.targets.join(', ')}`;
    return {
      ...common,
      kind: 'permission',
      request,
      headline,
      why: paragraphs(
        warning,
        'Your OpenCode permissions require your consent for this. The agent that asked waits for you, and other steps continue.',
      ),
    };
  }
  const { questions } = request;
  return {
    ...common,
    kind: 'question',
    questions,
    headline: questions[0]?.text ?? 'A question',
    why: paragraphs(
      warning,
      'An agent needs your answer. That agent waits for you, and other steps continue.',
    ),
  };
}

function requestStatus(status: AskedRequest['status']): Pick<Ask, 'status' | 'given'> {
  if (status.kind !== 'answered')
    return { status: status.kind === 'answered-elsewhere' ? 'answered' : status.kind };
  const { answer } = status;
  const given =
    answer.kind === 'question'
      ? answer.choices.map((each) => each.join(', ')).join('; ')
      : choiceLabels[answer.kind === 'permission' ? answer.choice : 'reject'];
  return { status: deliveryStatuses[status.delivery], given };
}

function fromDecision(task: Task, decision: Decision): Ask {
  const { id, at, asker, question, why, status, checks = [], strayChanges } = decision;
  const options = optionsOf(decision).map((option) => ({
    ...option,
    needsWords: requiresWords(option),
  }));
  const isApproval = options.some((option) => option.id.startsWith('approve'));
  const ref =
    asker.kind === 'step' ? findStep(task, asker.key)?.conversation : coordinatorOf(task)?.ref;
  return {
    kind: 'decision',
    id,
    at,
    why: paragraphs(strayLine(strayChanges), why, failingChecks(task, checks, { linked: true })),
    correctable: checks.filter(isUsers).map(({ command, folder }) => ({ command, folder })),
    headline: question,
    asker:
      asker.kind === 'engine' || ref === undefined
        ? 'Taskwright'
        : nameOf(task, conversationOf(task, ref)),
    conversation: ref,
    options,
    status: status.kind === 'settled' ? 'answered' : status.kind === 'open' ? 'open' : 'expired',
    given:
      status.kind === 'settled'
        ? [status.label, status.note].filter(Boolean).join(': ')
        : undefined,
    isSimple:
      !isApproval &&
      !decision.writes &&
      !decision.denials &&
      !strayChanges &&
      checks.length === 0 &&
      fits(question + why, 300),
  };
}

export function strayLine(files: string[] = []): string | false {
  return (
    files.length > 0 &&
    `**The task has changed files, although it should not have:** ${listed(files.map(code))}. Review Changes shows how, and once the task is over Undo Task reverts the changes.`
  );
}
