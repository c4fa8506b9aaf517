import { Refusal } from '../../base/errors';
import { bullets, oneLine, paragraphs } from '../../base/prose';
import { evidenceOf } from '../../evidence/evidence';
import type { Check, DeletedWork } from '../../model/evidence';
import type { TaskWithPlaybook } from '../../model/playbook';
import {
  awaitsPlanApproval,
  coordinatorOf,
  engineDecision,
  isDone,
  openDecisions,
  ownStepOf,
} from '../../model/queries';
import type { Option } from '../../model/runtime';
import type { Asker, Claim, Decision, DecisionOption, DecisionSpec, Task } from '../../model/task';
import { isStored } from '../../model/trees';
import type { ToolArguments } from '../../prompts/tools';
import { linesText } from '../../prompts/user-work';
import { withOffers } from './allowances';
import { foreseeClosing } from './ready';
import type { Transaction } from './transaction';

/** Each pattern is tested against a question in lower case and without punctuation. */
const asksToContinue = [
  /^(ok(ay)? )?((shall|should|may|can) (i|we) |(do you want|want|would you like)( me| us)? to |(is it )?(ok|okay|ready) to )?(continue|proceed|go on|go ahead|keep going|carry on)( (with|to) (the )?(next steps?|plan|task|work|rest|implementation))?( now)?( or (not|stop))?$/,
  /^((puedo|debo) )?(continuar|continúo|seguir|sigo)$/,
  /^(是否|要|可以)?继续吗?$/,
];

/** Before the plan is done, a check may fail for reasons that a model's question is not about. */
export function questionConcernsCheck(
  { steps }: Task,
  { summary, decision, checks = [] }: ToolArguments<'taskwright_finish' | 'taskwright_report'>,
  command: string,
): boolean {
  const words = [summary, decision?.question, ...checks.map((check) => check.command)];
  return (steps.length > 0 && steps.every(isDone)) || words.join(' ').includes(command);
}

export function raiseModelDecision(
  tx: Transaction,
  asker: Asker,
  why: string,
  decision: { question: string; options: Option[]; why?: string } | undefined,
  failing: Check[] = [],
): void {
  if (!decision) {
    throw new Refusal(
      'invalid',
      'With "needs-decision", pass decision: {question, options: [{label, description}]}. Name the blocker and offer at least two options.',
    );
  }
  const words = oneLine(decision.question.toLowerCase().replace(/[\p{P}\p{S}]/gu, ' '));
  if (asksToContinue.some((pattern) => pattern.test(words))) {
    throw new Refusal(
      'invalid',
      'That only asks for leave to go on, and you already have it. Do the next thing. If something ' +
        'really blocks you, name it and ask for the exact choice that only the user can make.',
    );
  }
  if (new Set(decision.options.map(({ label }) => label)).size < decision.options.length) {
    throw new Refusal('invalid', 'Two options have the same label. Give each its own.');
  }
  const own = decision.options.map((option, index) => ({ ...option, id: String(index + 1) }));
  // Only the engine's option waives a failure, so a model's option must not look as if it did.
  const options =
    failing.length === 0
      ? own
      : [
          waive(failing),
          ...own
            .filter(({ label }) => label !== waiveLabel)
            .map((option) => ({
              ...option,
              description:
                `${option.description ?? ''} With this answer the check still has to pass or be accepted.`.trim(),
            })),
        ];
  const asked = {
    id: tx.newId(),
    asker,
    ...decision,
    options,
    why: paragraphs(why, decision.why),
    checks: failing.length ? failing : undefined,
  };
  raise(tx, withOffers(tx.task, asked));
}

export function raise(tx: Transaction, decision: DecisionSpec): void {
  tx.emit({ type: 'decision-raised', decision: withStrayChanges(tx, decision) });
}

/** Whatever is asked, the user is first shown what the task should not have changed. */
export function withStrayChanges<Asked>(
  subject: TaskWithPlaybook,
  asked: Asked,
): Asked & { strayChanges?: string[] } {
  const stray = strayChanges(subject);
  return { ...asked, ...(stray.length > 0 && { strayChanges: stray }) };
}

export function strayChanges({ task, playbook }: TaskWithPlaybook): string[] {
  const isUntouchable = playbook.changesNothing?.(task) || awaitsPlanApproval(task);
  return isUntouchable ? evidenceOf(task).changes.map(({ path }) => path) : [];
}

const tryAgain: DecisionOption = {
  id: 'try-again',
  label: 'Try again',
  description: 'The coordinator tries again.',
  effect: 'try-again',
};
const accept: DecisionOption = {
  id: 'accept',
  label: 'Accept as it is',
  description: 'Close the task. Its report will say that you accepted it with these points open.',
  effect: 'accept',
};
const stop: DecisionOption = {
  id: 'stop',
  label: 'Stop the task',
  description: 'End the task permanently. Changes to your files stay.',
  effect: 'stop',
};
const extend: DecisionOption = {
  id: 'extend',
  label: 'Extend the budget',
  description: "Add the task's original budget again, and continue.",
  effect: 'extend',
};

const restore: DecisionOption = {
  id: 'restore',
  label: 'Restore my work',
  description:
    'Your work is restored, and the task’s later edits are kept where they do not conflict with it. The task continues.',
  effect: 'restore',
};
const leave: DecisionOption = {
  id: 'leave',
  label: 'Leave it removed',
  description: 'The task continues with the files as they are.',
  effect: 'leave',
};

const goBack: DecisionOption = {
  id: 'go-back',
  label: 'Go back',
  description: 'Your folder and your branches return to where they were. Uncommitted work stays.',
  effect: 'go-back',
};

const waiveLabel = 'Accept this failure';

function waive(checks: Check[]): DecisionOption {
  const until = checks.every(({ doubt }) => doubt === 'unreadable' || doubt === 'stops-early')
    ? 'for any task in this folder, while the output stays the same'
    : 'unless more tests fail';
  return {
    id: 'waive',
    label: waiveLabel,
    effect: 'waive',
    description: `${checks.length > 1 ? 'These checks no longer block' : 'This check no longer blocks'} Ready, ${until}. The report says that you accepted it.`,
  };
}

export type DecisionContext = Pick<DecisionSpec, 'checks' | 'claim' | 'writes'>;

const engineQuestions = {
  blockers: {
    question: 'The result could not be verified. How should the task continue?',
    options: [tryAgain, accept, stop],
  },
  stall: {
    question: 'The coordinator keeps stopping without a result. How should the task continue?',
    options: [tryAgain, accept, stop],
  },
  fault: {
    question: 'The coordinator cannot work. Try again once the cause is fixed?',
    options: [tryAgain, stop],
  },
  provider: {
    question: 'The provider has not come back. Try again?',
    options: [
      {
        ...tryAgain,
        description:
          'The work continues where it stopped, and waits again if the provider is still down.',
      },
      stop,
    ],
  },
  worktree: {
    question: 'The worktree could not be set up. Try again once the cause is fixed?',
    options: [tryAgain, stop],
  },
  destroyed: {
    question: 'The task removed uncommitted work of yours. Restore it?',
    options: [restore, leave],
  },
  head: {
    question: 'The task switched or moved a branch of yours. Go back?',
    options: [
      goBack,
      { ...leave, label: 'Leave it as it is', description: 'Your branches stay as they are now.' },
    ],
  },
  budget: { question: 'The task has reached its budget. Extend it?', options: [extend, stop] },
};

/** In a worktree nothing of the user's is gone yet. */
const questionsInWorktree: Partial<typeof engineQuestions> = {
  destroyed: {
    question:
      'The result deletes uncommitted lines of yours. Your folder still has them. Keep them?',
    options: [
      {
        ...restore,
        label: 'Keep my lines',
        description: 'Your lines go back into the result, which is checked again.',
      },
      { ...leave, label: 'Let it delete them', description: 'The result stays as it is.' },
    ],
  },
};

/** The engine asks one question at a time, and the coordinator is silent until it is answered. */
export function raiseEngineDecision(
  tx: Transaction,
  cause: keyof typeof engineQuestions,
  blockers: string[],
  { checks = [], claim, writes }: DecisionContext = {},
): void {
  if (engineDecision(tx.task)) return;
  if (cause === 'stall') reviseClosing(tx);
  const asker: Asker = { kind: 'engine', cause, blockers };
  const { question, options } =
    (tx.task.setup.workIn === 'worktree' && questionsInWorktree[cause]) || engineQuestions[cause];
  const decision: DecisionSpec = {
    id: tx.newId(),
    asker,
    why: bullets([
      ...(cause === 'blockers' || cause === 'stall' ? recheckNote(tx.task) : []),
      ...blockers,
    ]),
    question,
    options,
    claim,
  };
  if (checks.length > 0)
    Object.assign(decision, { options: options.toSpliced(1, 0, waive(checks)), checks });
  const mayBeRefusal = cause === 'blockers' || cause === 'stall' || cause === 'worktree';
  raise(tx, mayBeRefusal ? withOffers(tx.task, decision, writes) : decision);
  const coordinator = coordinatorOf(tx.task);
  if (coordinator?.inTurn && !ownStepOf(tx.task))
    tx.emit({ type: 'conversation-finished', ref: coordinator.ref });
}

function recheckNote({ rounds }: Task): string[] {
  const round = rounds.at(-1);
  return round?.kind === 'update' && round.wasVerified
    ? [
        'The result was verified by itself, but not with the newer files of your folder. Nothing was applied. If you stop the task, the result is kept for you to review.',
      ]
    : [];
}

export function askAboutDestruction(
  tx: Transaction,
  { claim, deleted = [] }: { claim?: Claim; deleted?: DeletedWork[] } = {},
): void {
  const files = tx.task.destroyed.map(({ path, from, to }) => {
    const { lines = [] } = deleted.find((each) => each.path === path) ?? {};
    const which = lines.length > 0 && to ? `, ${linesText(lines)}` : '';
    return `${to === null ? 'Deleted' : 'Removed from'}: \`${path}\`${isStored(from) ? which : ' (too large to have a copy, so it cannot be restored)'}`;
  });
  raiseEngineDecision(
    tx,
    'destroyed',
    files.length > 30 ? [...files.slice(0, 30), `and ${files.length - 30} more`] : files,
    { claim },
  );
}

/** Assesses the checks again, since the user may accept the result as it is now. */
export function reviseClosing(tx: Transaction): void {
  const { closing } = tx.task;
  if (!closing) return;
  const { checks, checkChanges, snapshot } = foreseeClosing(tx).closing;
  tx.emit({ type: 'closing-assessed', closing: { ...closing, checks, checkChanges, snapshot } });
}

export function withdrawDecisions(tx: Transaction, which: (decision: Decision) => boolean): void {
  for (const { id } of openDecisions(tx.task).filter(which)) {
    tx.emit({ type: 'decision-closed', id, status: { kind: 'withdrawn' } });
  }
}
