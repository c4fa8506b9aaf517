// What a user must know about the files that a worktree or its result lacks.

import { listed } from '../../base/prose';
import type { Task } from '../../model/task';
import { code, plain } from '../../reports/markdown';
import type { Worktree } from '../state/worktree';
import { appliedWorktree, offeredWorktrees } from '../state/worktrees';

const named = (files: string[]): string => listed(files.map(code), 5);

/** Markdown for the report and the overview. */
export function worktreeNotes(task: Task): string[] {
  const { state } = appliedWorktree(task) ?? {};
  const manifests = (state?.kind === 'applied' && state.manifests) || [];
  const notes = offeredWorktrees(task).flatMap((worktree) => [
    ...branchNotes(worktree),
    ...folderNotes(worktree),
  ]);
  for (const { tenant } of task.worktrees)
    if (tenant?.isParked)
      notes.push(
        `The edits of step ${code(tenant.step)} conflict with those of other steps, and are not in the result until that step continues.`,
      );
  if (manifests.length > 0) notes.push(installText(named(manifests)));
  return [...new Set(notes)];
}

export function installText(manifests: string): string {
  return `The task changed dependencies in ${manifests}, so reinstall the dependencies in your folder.`;
}

/** What a branch lacks, although the checks had it. */
function branchNotes({ omissions }: Worktree): string[] {
  const { included = [], ignored = [], links = [] } = omissions ?? {};
  return [
    included.length > 0 &&
      `Git ignores ${named(included)}, which the task wrote. Apply brings such a file to your folder, but a branch lacks it until .gitignore allows it.`,
    ignored.length > 0 &&
      `The task also made ${named(ignored)}, which git ignores. The checks ran with that, and the result leaves it out.`,
    links.length > 0 &&
      `The result leaves out ${named(links)}, because no link may lead out of the repository. The checks ran with it.`,
  ].filter((note) => note !== false);
}

function folderNotes({ omissions, state }: Worktree): string[] {
  const { copies = [], untracked = [], dropped = [], unfinished = [] } = omissions ?? {};
  const uncopied = (state.base?.leftOut ?? []).slice(0, 5);
  return [
    ...(copies.length > 0
      ? [`The task edited its copy of ${named(copies)}, which git ignores. Your own is unchanged.`]
      : []),
    ...(untracked.length > 0
      ? [
          `The task had git stop tracking ${named(untracked)}, and a branch gets that change. Apply leaves such a file in your folder, with the task's edits. Apply does not change your index, so run ${code('git rm -r --cached')} on the file yourself.`,
        ]
      : []),
    ...(dropped.length > 0
      ? [
          `An unfinished step's edits to ${named(dropped)} conflicted with those of other steps. ${unfinished.length > 0 ? `The result has that step's version in ${named(unfinished)}.` : 'The result lacks them.'}`,
        ]
      : []),
    ...uncopied.map(
      ({ path, why, canBeListed }) =>
        `The worktree lacks your ${code(path)}: ${plain(why)}.${canBeListed ? ` To copy it whatever its size, list it in ${code('worktree.copyFiles')}.` : ''}`,
    ),
  ];
}
