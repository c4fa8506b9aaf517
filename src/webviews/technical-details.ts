import { count } from '../engine/base/prose';
import { coordinatorOf, profileFor } from '../engine/model/queries';
import type { Profile } from '../engine/model/runtime';
import type { Step, Task } from '../engine/model/task';
import { playbookOf } from '../engine/playbooks';
import { usageText } from '../engine/reports/report';
import { dotted } from '../providers/rows';

export function technicalOf(task: Task, step: Step | undefined): [name: string, value: string][] {
  const { budget, setup } = task;
  const limits = [
    budget.cost && `$${budget.cost.toFixed(2)}`,
    budget.requests && count(budget.requests, 'request'),
    budget.minutes && count(budget.minutes, 'minute'),
  ];
  const roles = new Set([
    'coordinator',
    ...Object.keys(setup.profiles),
    ...task.steps.map(({ role }) => role),
  ]);
  const conversationsOf = (role: string): Task['conversations'] =>
    task.conversations.filter(
      (each) =>
        each.kind === role ||
        task.steps.some((one) => one.role === role && one.conversation === each.ref),
    );
  const rows: [string, string | undefined][] = [
    ['Task id', task.id],
    ['Playbook', playbookOf(task).name],
    ['Folder', task.directory],
    ['Task conversations', setup.delegation],
    ['Required checks', setup.requiredChecks.join('\n')],
    ['Budget', dotted(...limits.map((limit) => limit || undefined)) || 'no limit'],
    ['Used so far', usageText(task)],
    ["Coordinator's conversation", coordinatorOf(task)?.id],
    ['Selected step', step?.key],
    [
      "Its worker's conversation",
      task.conversations.find(({ ref }) => ref === step?.conversation)?.id,
    ],
    ...[...roles].map((role): [string, string] => {
      const used = new Set(
        conversationsOf(role).flatMap(({ replies }) =>
          Object.values(replies)
            .filter((reply) => !reply.compaction)
            .map((reply) => profileText(reply.profile)),
        ),
      );
      return [
        `Role: ${role}`,
        `Requested: ${profileText(profileFor(task, role))}\nUsed: ${[...used].join('; ') || 'nothing yet'}`,
      ];
    }),
  ];
  return rows.flatMap(([name, value]) => (value ? [[name, value]] : []));
}

function profileText({ agent, model, variant }: Profile): string {
  return dotted(agent ?? 'default agent', model ?? 'default model', variant);
}
