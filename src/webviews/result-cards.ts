// A task's results as the overview offers them, each with what can be done next.

import { conflictText, count, dotted, sizeText } from '../engine/api/text';
import type { Ability, ApplyPreview, Conflict, TaskView, WorktreeView } from '../engine/api/views';
import { hostMoveCommands } from './branch-card';
import { buttons, type PageAction, pageAction } from './navigation';

export const resultCommands = [
  'reviewChanges',
  'reviewSinceLast',
  'requestChanges',
  'addTests',
  'applyChanges',
  'discardChanges',
  'updateTask',
  'resolveByHand',
  'openConflict',
  'finishMerge',
  'cancelMerge',
  'commitToBranch',
  'checkBranch',
  'createPullRequest',
  ...Object.values(hostMoveCommands),
];

export interface ResultCard {
  /** Absent for a result in the user's own folder. */
  worktree?: string;
  name: string;
  status: string;
  actions: PageAction[];
  /** Whether it still fits the user's folder is worth finding out. */
  isWaiting: boolean;
  /** While the user merges it by hand. */
  merging?: Attention;
  /** Why a landing has left it out. */
  leftOut?: Attention;
}

/** Something about a result that the user should deal with, and the ways to. */
export interface Attention {
  /** The cause may end unannounced, as a rebase in a terminal does, so the page looks again. */
  isTemporary?: true;
  text: string;
  files: { path: string; why: string }[];
  /** Lines of a file, or of a check's output. */
  excerpt?: string;
  actions: PageAction[];
}

export function resultCards(task: TaskView): ResultCard[] {
  if (task.worktrees.length > 0) return task.worktrees.map((worktree) => cardOf(task, worktree));
  return task.can.includes('commit') ? [cardOf(task, undefined)] : [];
}

function cardOf(task: TaskView, worktree: WorktreeView | undefined): ResultCard {
  const can = (ability: Ability): boolean => task.can.includes(ability);
  const {
    reviewable = true,
    hasResult = true,
    applicable = false,
    unapplied = false,
  } = worktree ?? {};
  const unsent = task.comments.filter((each) => each.worktree === worktree?.id).length;
  const size = task.worktrees.length < 2 && task.size && sizeText({ ...task.size, of: undefined });
  const actions = [
    reviewable && buttons.review,
    reviewable && task.wasRevised && pageAction('reviewSinceLast', 'Since Your Review', 'history'),
    hasResult && can('revise') && buttons.revise,
    hasResult &&
      can('add-tests') &&
      task.unneededParts.some((part) => part.worktree === worktree?.id) &&
      buttons.addTests,
    applicable && can('apply') && buttons.apply,
    hasResult && can('commit') && !task.isCommitted && buttons.commit,
    unapplied && can('discard') && pageAction('discardChanges', 'Discard…', 'trash'),
  ];
  return {
    worktree: worktree?.id,
    name: worktree?.name ?? 'Its changes',
    status: dotted(
      worktree?.standing?.verdict,
      worktree?.status ?? 'in your folder',
      size && size.split(' · ')[0],
      unsent > 0 && `${count(unsent, 'comment')} not sent`,
    ),
    actions: actions.filter((each) => each !== false),
    isWaiting: applicable && can('apply'),
    merging: task.merging && applicable ? mergingOf(task.merging) : undefined,
    leftOut: applicable ? leftOutOf(task) : undefined,
  };
}

function leftOutOf({ landing, can }: TaskView): Attention | undefined {
  if (!landing || landing.isLanded) return undefined;
  const canFix = landing.canFix && can.includes('update');
  return {
    text: `The landing left this result out. ${landing.text}`,
    files: [],
    excerpt: landing.excerpt,
    actions: canFix ? [pageAction('updateTask', 'Update and Fix', 'sync')] : [],
  };
}

function mergingOf(conflicts: Conflict[]): Attention {
  return {
    text: 'The other files are applied. Open each of these files to resolve its conflicts, and then finish the merge.',
    files: filesOf(conflicts),
    actions: [
      pageAction('finishMerge', 'Finish Merge', 'check'),
      pageAction('cancelMerge', 'Cancel Merge…', 'discard'),
    ],
  };
}

/** Nothing, if the folder is as it was. */
export function fitOf({ conflicts, folderMoved, canUpdate }: ApplyPreview): Attention | undefined {
  const update = (label: string): PageAction[] =>
    canUpdate ? [pageAction('updateTask', label, 'sync')] : [];
  if (conflicts.length > 0)
    return {
      text: 'The result conflicts with your folder, so it cannot be applied as it is.',
      files: filesOf(conflicts),
      actions: [
        ...update('Let the Task Resolve It'),
        pageAction('resolveByHand', 'Resolve by Hand', 'edit'),
      ],
    };
  if (!folderMoved) return undefined;
  const text =
    'Your folder has changed since the task began. The result still merges cleanly, but the checks have not run on the merged files.';
  return { text, files: [], actions: update('Update and Recheck') };
}

function filesOf(conflicts: Conflict[]): Attention['files'] {
  return conflicts.map((each) => ({ path: each.path, why: conflictText(each) }));
}
