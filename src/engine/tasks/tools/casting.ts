import { playbookOf, roleOf } from '../../playbooks';
import type { Role } from '../../playbooks/playbook';
import { listed } from '../../prose';
import { ancestors } from '../graph';
import { findStep } from '../queries';
import type { Step, Task } from '../task';

/** Where the steps that are still to run break the rules of their roles. */
export function castingProblems(task: Task): string[] {
  const { roles, freeRoles } = playbookOf(task);
  return task.steps
    .filter(({ status }) => status === 'pending')
    .flatMap((step) => {
      const role = roleOf(task, step);
      if (role) return [...conductProblems(task, step, role), ...orderProblems(task, step, role)];
      const names = listed(roles.map(({ name }) => name));
      return freeRoles ? [] : `"${step.key}" needs one of this playbook's roles: ${names}.`;
    });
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
