import {
  openDecisions,
  openRequests,
  optionsOf,
  requiresWords,
} from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import type { TaskActions } from '../../src/engine/tasks/loop/actions';
import {
  allowedActions,
  allowedStepActions,
  type StepAction,
  type TaskAction,
} from '../../src/engine/tasks/rules/allowed';
import { pause, retryHalt, stop } from '../../src/engine/tasks/rules/controls';
import { skipStep } from '../../src/engine/tasks/rules/steering';
import { suiteCommand } from './checks';
import { comparison } from './compare';
import { nightFaults } from './overnight';
import type { Action, Sim } from './parts';
import { playbooks } from './playbooks';
import { resultMoves } from './results';
import { scheduleMoves } from './schedules';

const buttons = {
  start: (actions, { id }) => actions.start(id),
  pause: (actions, { id }) => actions.act(id, pause),
  resume: (actions, { id }) => actions.resume(id),
  stop: (actions, { id }) => actions.act(id, stop),
  message: (actions, { id, messages }) => actions.sendMessage(id, `Mind rule ${messages.length}.`),
  edit: (actions, { id, goal, revision }) => actions.edit(id, { goal: `${goal}!` }, revision),
  delete: (actions, { id }) => actions.cleaner.delete(id, true),
  resend: (actions, { id }) => actions.refreshAndResend(id),
  'retry-halt': (actions, { id }) => actions.act(id, retryHalt),
} satisfies Partial<Record<TaskAction, (actions: TaskActions, task: Task) => Promise<unknown>>>;

type Button = keyof typeof buttons;

const userActions: Action[] = [
  { name: 'create', weight: 2, run: (sim) => createTask(sim, sim.chance(0.8)) },
  button('start', 1),
  button('pause', 3),
  button('resume', 5),
  button('stop', 1),
  button('message', 2),
  button('edit', 1),
  button('delete', 1),
  button('resend', 2),
  button('retry-halt', 1),
  onStep('message', 3, (actions, { id, messages }, step) =>
    actions.sendMessage(id, `Mind rule ${messages.length}.`, { step, attachments: ['shot.png'] }),
  ),
  onStep('retry', 1, (actions, { id }, step) => actions.retryStep(id, step, 'Once more.')),
  onStep('skip', 1, (actions, { id }, step) => actions.act(id, (tx) => skipStep(tx, step))),
  onTask('check status', 1, (sim, { id }) =>
    sim.click('check', id, () => sim.world.actions.checkStatus(id)),
  ),
  onTask('attend to a task', 6, attendTo),
  {
    name: 'abort a conversation in OpenCode',
    weight: 1,
    run(sim) {
      const conversation = sim.pick(sim.world.server.busy());
      if (conversation) sim.world.server.end(conversation, { kind: 'aborted' });
    },
  },
];

const faults: Action[] = [
  { name: 'crash', weight: 2, run: ({ world }) => world.crash() },
  {
    name: 'crash in a write',
    weight: 4,
    run(sim) {
      sim.world.doom = { writesLeft: sim.pick([0, 1, 2, 3, 5, 8]), share: sim.pick([0, 0.5, 1]) };
    },
  },
  {
    name: 'crash and lose the checkpoint',
    weight: 1,
    run({ world }) {
      world.crash();
      world.checkpoint = undefined;
    },
  },
  { name: 'kill the server', weight: 1, run: ({ world }) => world.server.kill() },
  {
    name: 'fill the disk for a while',
    weight: 2,
    run(sim) {
      const { disk, clock } = sim.world;
      disk.full = true;
      clock.after(sim.pick([30, 500, 8000]), () => (disk.full = false));
    },
  },
  { name: 'change the network', weight: 4, run: (sim) => (sim.loss = sim.pick([0, 0.1, 0.4])) },
  {
    name: 'make a conversation ignore interrupts',
    weight: 1,
    run(sim) {
      const conversation = sim.pick(sim.world.server.busy());
      if (conversation) conversation.stubborn = true;
    },
  },
];

export const actions = [
  ...userActions,
  ...resultMoves,
  ...faults,
  ...nightFaults,
  ...scheduleMoves,
];

export function createTask(sim: Sim, start: boolean) {
  const draft = {
    goal: 'Fix the total.',
    ...wayOfWorking(sim),
    delegation: sim.pick(['subagents', 'independent']),
    checks: sim.pick([undefined, [suiteCommand], [suiteCommand]]),
    requiredChecks: sim.pick([[], [], ['npm run lint']]),
    planFirst: sim.chance(0.2),
    unattended: sim.chance(0.3),
    budget: sim.pick([{}, {}, {}, { requests: 12 }, { cost: 0.2 }, { minutes: 1 }]),
  };
  sim.click('create', '', () => {
    const task = sim.world.actions.create(draft);
    if (start) press(sim, 'start', task);
  });
}

function wayOfWorking(sim: Sim) {
  if (sim.chance(0.1)) return comparison;
  return {
    ...(sim.chance(0.35) && { playbook: sim.pick(playbooks) }),
    ...sim.pick([
      ...Array(3).fill({ workIn: 'folder' }),
      ...Array(3).fill({ workIn: 'worktree' }),
      ...Array(3).fill({}),
      { whenReady: sim.pick(['branch', 'pull-request']) },
    ]),
  };
}

/** Does what the task's row asks of the user. It never stops a task, which would hide a hang. */
export function attendTo(sim: Sim, task: Task) {
  const { actions } = sim.world;
  const { id } = task;
  for (const name of ['resend', 'retry-halt', 'resume', 'start'] as const) {
    if (name === 'start' && task.origin?.kind === 'run' && task.phase.kind === 'prepared') continue;
    if (allowedActions(task).includes(name)) press(sim, name, task);
  }
  for (const { request } of openRequests(task)) {
    const answer = { kind: 'permission', choice: sim.pick(['once', 'reject'] as const) } as const;
    sim.click('answer', id, () =>
      sim.world.api.act({ kind: 'answer', task: id, ask: request.id, answer }),
    );
  }
  for (const decision of openDecisions(task)) {
    const offered = sim.calm ? decision.options : optionsOf(decision);
    const option = sim.pick(offered.filter(({ effect }) => effect !== 'stop'));
    const note = requiresWords(option) ? 'Do it my way.' : undefined;
    sim.click('decide', id, () => actions.decide(id, decision.id, option.id, note));
  }
}

function press(sim: Sim, name: Button, task: Task) {
  // The commands refuse this: a run goes only with its schedule.
  if (name === 'delete' && task.origin?.kind === 'run') return;
  sim.click(name, task.id, () => buttons[name](sim.world.actions, task));
}

/** Pressed where it is offered, and otherwise anywhere, as from a menu that is out of date. */
function button(name: Button, weight: number): Action {
  return onTask(name, weight, (sim, anyTask) => {
    const offered = sim.tasks().filter((task) => allowedActions(task).includes(name));
    press(sim, name, sim.pick(offered) ?? anyTask);
  });
}

/** Likewise for a step. */
function onStep(
  action: StepAction,
  weight: number,
  act: (actions: TaskActions, task: Task, step: string) => Promise<void>,
): Action {
  return onTask(`${action} a step`, weight, (sim, anyTask) => {
    const offered = sim
      .tasks()
      .flatMap((task) =>
        task.steps
          .filter((step) => allowedStepActions(task, step).includes(action))
          .map((step) => ({ task, step })),
      );
    const { task, step } = sim.pick(offered) ?? { task: anyTask, step: sim.pick(anyTask.steps) };
    sim.click(action, task.id, () => act(sim.world.actions, task, step?.key ?? ''));
  });
}

function onTask(name: string, weight: number, act: (sim: Sim, task: Task) => void): Action {
  return {
    name,
    weight,
    run(sim) {
      const task = sim.pick(sim.tasks());
      if (task) act(sim, task);
    },
  };
}
