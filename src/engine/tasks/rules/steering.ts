// What the user, and for a message also the coordinator, can do to a single step.
import { Refusal, refuseWith } from '../../base/errors';
import { bullets, listed } from '../../base/prose';
import { findStep } from '../../model/queries';
import type { Attachment } from '../../model/runtime';
import type { Said, Step, Task } from '../../model/task';
import * as news from '../../prompts/coordinator';
import { messageToWorker, retryNote } from '../../prompts/worker';
import { obstacleToStep, type StepAction } from './allowed';
import { reopen } from './controls';
import { withdrawDecisions } from './decisions';
import { requestHalt } from './halts';
import { askAboutPlan, isPlanBeforeUser } from './plan-approval';
import { playbookProblems } from './plan-problems';
import type { Transaction } from './transaction';

export function messageStep(
  tx: Transaction,
  key: string,
  message: Pick<Said, 'text' | 'imageWarning'> & { attachments: Attachment[] },
): void {
  const step = stepFor(tx.task, key, 'message');
  tellWorker(tx, step, { by: 'user', ...message });
  if (!step.byCoordinator) tx.addUsersNews(news.stepMessaged(key, message.text));
  reopen(tx);
}

/** The message joins the worker's turn, and is read with the next model request. */
export function tellWorker(
  tx: Transaction,
  { key: step, conversation = '' }: Step,
  { attachments, ...words }: Omit<Said, 'step' | 'at'> & { attachments?: Attachment[] },
): void {
  const said = { ...words, step, at: tx.now };
  const action = said.by === 'user' ? 'message' : undefined;
  tx.send(conversation, messageToWorker(said), { said, action, attachments });
}

export function retryStep(tx: Transaction, key: string, note: string | undefined): void {
  const before = tx.task;
  stepFor(before, key, 'retry');
  tx.emit({
    type: 'step-reopened',
    key,
    followUp: { text: retryNote('user', note), byUser: true },
  });
  requirePlaybookKept(tx, before);
  tx.noteProgress();
  if (note) tx.addUsersNews(news.stepRetried(key, note));
  else tx.addNews(news.stepRetried(key, note), false);
  reopen(tx);
}

/** The dependants of a skipped step inherit its dependencies. The rules for Ready still apply. */
export function skipStep(tx: Transaction, key: string): void {
  const before = tx.task;
  const skipped = stepFor(before, key, 'skip');
  tx.emit({ type: 'step-retired', key, byUser: true });
  for (const { key: other, dependsOn, status } of before.steps) {
    if (status === 'retired' || !dependsOn.includes(key)) continue;
    const inherited = dependsOn.flatMap((each) => (each === key ? skipped.dependsOn : each));
    tx.emit({ type: 'step-rewired', key: other, dependsOn: [...new Set(inherited)] });
  }
  requirePlaybookKept(tx, before);
  withdrawDecisions(tx, ({ asker }) => asker.kind === 'step' && asker.key === key);
  const workers = before.conversations.flatMap(({ ref, step, inTurn }) =>
    step === key && inTurn ? ref : [],
  );
  if (workers.length > 0) requestHalt(tx, 'engine', workers);
  if (isPlanBeforeUser(before)) askAboutPlan(tx);
  tx.noteProgress();
  tx.addUsersNews(news.stepSkipped(skipped));
  reopen(tx);
}

function stepFor(task: Task, key: string, action: StepAction): Step {
  const step = findStep(task, key);
  if (!step) {
    const keys = listed(task.steps.map((each) => each.key)) || 'none yet';
    throw new Refusal('not-found', `This task has no step "${key}". Its steps are: ${keys}.`);
  }
  const obstacle = obstacleToStep(task, step, action);
  const undone = action === 'message' ? 'sent' : 'done';
  refuseWith(
    obstacle && {
      ...obstacle,
      message: `Nothing was ${undone} to "${step.title}". ${obstacle.message}`,
    },
  );
  return step;
}

function requirePlaybookKept(tx: Transaction, before: Task): void {
  const problems = playbookProblems(tx, before);
  if (problems.length === 0) return;
  const why = `the ${tx.playbook.name} playbook does not allow it:\n${bullets(problems)}`;
  refuseWith({ reason: 'playbook', message: `Nothing was done, because ${why}` });
}
