// What the user does with a result, and with the files that it goes into.

import type { OnTask } from '../../src/engine/api/project';
import type { Task } from '../../src/engine/model/task';
import { conflictLabels } from '../../src/engine/model/trees';
import { worktreeInMerge } from '../../src/engine/results/state/worktrees';
import { allowedActions, type TaskAction } from '../../src/engine/tasks/rules/allowed';
import { fileNames, headings, projectFolder } from '../fake/folders';
import { onTheHost } from './following';
import type { Action, Sim } from './parts';

type Press = (sim: Sim, task: Task, worktree: string) => unknown;

const act = ({ world }: Sim, action: OnTask) => world.api.act(action);

/** Each of these is one operation in the journal, or leads to one. */
export const operationMoves = [
  ...(['apply', 'merge-by-hand', 'recheck-and-apply'] as const).map((kind) =>
    button('apply', 1, (sim, { id }, worktree) => act(sim, { kind, task: id, worktree }), kind),
  ),
  ...(['undo', 'redo'] as const).map((kind) =>
    button(kind, 1, (sim, { id }) => act(sim, { kind, task: id })),
  ),
  button('finish-merge', 1, settleAndFinish),
  button(
    'finish-merge',
    1,
    (sim, { id }) => act(sim, { kind: 'cancel-merge', task: id }),
    'cancel-merge',
  ),
  button('commit', 1, (sim, { id }, worktree) =>
    act(sim, {
      kind: 'commit',
      task: id,
      worktree: worktree || undefined,
      name: `fix-${id}`,
      message: 'Fix it',
      inclusion: 'all',
    }),
  ),
  button('pull-request', 1, async (sim, { id }) => {
    const { tip } = await sim.world.api.previewPullRequest(id);
    await act(sim, {
      kind: 'pull-request',
      task: id,
      tip,
      title: 'Fix it',
      follows: sim.chance(0.8),
    });
  }),
  button(
    'apply',
    1,
    (sim, { id }) => {
      const others = sim.tasks().filter((each) => allowedActions(each).includes('apply'));
      return sim.world.api.act({ kind: 'land', tasks: [id, ...others.map((each) => each.id)] });
    },
    'land',
  ),
];

export const typing: Action = {
  name: 'edit a file',
  weight: 2,
  run(sim) {
    const file = sim.pick(fileNames);
    const { folders } = sim.world;
    const line = folders.userEdits(file, sim.pick([...headings.keys()]));
    // What is typed at a conflict is part of how it was settled, which Undo takes back.
    const atConflict = new RegExp(`^${line}(user \\d+\n)*<{7} `, 'm');
    if (!atConflict.test(folders.textsIn().get(file)!)) sim.typed.set(line, file);
  },
};

const typingUnsaved: Action = {
  name: 'leave a file unsaved for a while',
  weight: 1,
  run(sim) {
    const { folders, clock } = sim.world;
    const file = `${projectFolder}/${sim.pick(fileNames)}`;
    folders.unsaved.add(file);
    clock.after(sim.pick([500, 8000, 60_000]), () => folders.unsaved.delete(file));
  },
};

export const resultMoves: Action[] = [
  ...operationMoves,
  typing,
  typingUnsaved,
  onTheHost,
  button('cancel-landing', 1, (sim, { id }) => act(sim, { kind: 'cancel-landing', task: id })),
  button('revise', 3, (sim, { id, messages }, worktree) =>
    sim.world.project.results.revise(id, `Mind rule ${messages.length}.`, worktree || undefined),
  ),
  button('revise', 1, commentAndSend, 'comment'),
  button('add-tests', 2, (sim, { id }) => act(sim, { kind: 'add-tests', task: id })),
  button('allow', 1, (sim, { id }) => act(sim, { kind: 'allow', task: id })),
  button('discard', 1, (sim, { id }, worktree) =>
    act(sim, { kind: 'discard', task: id, worktree }),
  ),
  button('update', 1, (sim, { id }, worktree) => act(sim, { kind: 'update', task: id, worktree })),
  button('mark-reviewed', 1, (sim, { id }) => act(sim, { kind: 'mark-reviewed', task: id })),
];

async function commentAndSend({ world }: Sim, { id }: Task, named: string) {
  const { results } = world.project;
  const worktree = named || undefined;
  await results.comment(id, { path: 'code.js', lines: [1, 1], text: 'Why so?', worktree });
  await results.revise(id, '', worktree);
}

/** The user keeps the lines of both sides, or their own side of a file that has no markers. */
async function settleAndFinish(sim: Sim, task: Task) {
  const texts = sim.world.folders.textsIn();
  const marker = new RegExp(`^(<+ ${conflictLabels.ours}|=+|>+ ${conflictLabels.theirs})\n`, 'gm');
  for (const { path, kind } of worktreeInMerge(task)?.state.merge.conflicts ?? []) {
    const text = texts.get(path);
    if (kind === 'lines' && text) texts.set(path, text.replace(marker, ''));
    else await act(sim, { kind: 'take-side', task: task.id, path, side: 'ours' });
  }
  await act(sim, { kind: 'finish-merge', task: task.id });
}

/** Pressed where it is offered, and otherwise anywhere, as from a menu that is out of date. */
function button(
  action: TaskAction,
  weight: number,
  press: Press,
  name: string = action,
): Action & { offered: TaskAction } {
  return {
    name,
    weight,
    offered: action,
    run(sim: Sim) {
      const offered = sim.tasks().filter((each) => allowedActions(each).includes(action));
      const task = sim.pick(offered) ?? sim.pick(sim.tasks());
      if (!task) return;
      const worktree = sim.pick(task.worktrees)?.id ?? '';
      sim.click(name, task.id, () => press(sim, task, worktree));
    },
  };
}
