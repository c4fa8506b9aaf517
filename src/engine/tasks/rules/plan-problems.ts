// What can be wrong with a plan, whoever has changed it.
import { listed } from '../../base/prose';
import { ancestors, findCycle } from '../../model/graph';
import { isNamedAsReviewer, type Role, roleOf, type TaskWithPlaybook } from '../../model/playbook';
import { findStep, stepOf } from '../../model/queries';
import type { Step, Task } from '../../model/task';

/** Where a change to the plan breaks the playbook's rules. */
export function playbookProblems(subject: TaskWithPlaybook, before: Task): string[] {
  return [
    ...(subject.playbook.planProblems?.(subject.task, before) ?? []),
    ...roleProblems(subject),
  ];
}

export function graphProblems(task: Task): string[] {
  const problems: string[] = [];
  const live = task.steps.filter((step) => step.status !== 'retired');
  const retired = new Set(
    task.steps.filter((step) => step.status === 'retired').map(({ key }) => key),
  );
  for (const step of live) {
    for (const dependency of step.dependsOn.filter((key) => retired.has(key))) {
      problems.push(
        `"${step.key}" would depend on the retired step "${dependency}" and never start. ` +
          `Retire "${dependency}" with replacedBy, or rewire or retire "${step.key}" in the same call.`,
      );
    }
    const earlier = step.continues === undefined ? undefined : stepOf(task, step.continues);
    if (earlier && earlier.writes !== step.writes) {
      problems.push(
        `"${step.key}" continues "${earlier.key}", so its "writes" must also be ${earlier.writes}.`,
      );
    }
    if (earlier && earlier.byCoordinator !== step.byCoordinator) {
      problems.push(
        earlier.byCoordinator
          ? `"${step.key}" continues your own step "${earlier.key}". Add it after that one, under a new key if it is in the plan already.`
          : `"${step.key}" is your own step, and would continue the worker of "${earlier.key}". Replace it too.`,
      );
    }
  }
  const cycle = findCycle(live);
  if (cycle)
    problems.push(
      `These steps wait for each other: ${cycle.join(' → ')}. Remove one of the dependencies.`,
    );
  return problems;
}

/** Where the steps that are still to run break the rules of their roles. */
export function roleProblems({ task, playbook }: TaskWithPlaybook): string[] {
  const { roles, freeRoles } = playbook;
  return task.steps
    .filter(({ status }) => status === 'pending')
    .flatMap((step) => {
      const role = roleOf(playbook, step);
      const isEarly = role === playbook.revision?.role && task.rounds.length === 0;
      if (step.byCoordinator && (needsOwnWorker(step, role) || (step.writes && !freeRoles)))
        return `The ${step.role} "${step.key}" needs a worker of its own: omit continues.`;
      if (role && !isEarly)
        return [...conductProblems(task, step, role), ...orderProblems(task, step, role)];
      const names = listed(roles.map(({ name }) => name));
      return freeRoles ? [] : `"${step.key}" needs one of this playbook's roles: ${names}.`;
    });
}

function needsOwnWorker(step: Step, role: Role | undefined): boolean {
  const { verifies, conversation, worktree, sealed } = role ?? {};
  return (
    Boolean(verifies ?? worktree ?? sealed) || conversation === 'fresh' || isNamedAsReviewer(step)
  );
}

function conductProblems(task: Task, step: Step, { name, writes, conversation }: Role): string[] {
  const who = `The ${name} "${step.key}"`;
  const continued = findStep(task, step.continues)?.role;
  return [
    writes !== undefined &&
      writes !== step.writes &&
      `${who} ${writes ? 'changes files' : 'is read-only'}: set writes to ${writes}.`,
    conversation === 'fresh' && continued && `${who} must be fresh: omit continues.`,
    typeof conversation === 'object' &&
      continued !== conversation.continues &&
      `${who} goes on in the ${conversation.continues}'s conversation: set continues to that step's key.`,
  ].flatMap((problem) => problem || []);
}

function orderProblems(task: Task, step: Step, { name, after = [] }: Role): string[] {
  if (after.length === 0) return [];
  const earlier = ancestors(task.steps, step.key);
  const hadTurn = (role: string): boolean =>
    task.steps.some(
      (each) => each.role === role && (each.status === 'completed' || earlier.has(each.key)),
    );
  return after
    .filter((role) => !hadTurn(role))
    .map((role) => `The ${name} "${step.key}" must depend on a step with the role "${role}".`);
}
