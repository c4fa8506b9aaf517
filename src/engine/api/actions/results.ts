import * as z from 'zod';
import type { Change, Version } from '../../model/trees';
import type { Project } from '../../project/project';
import { changesOf, contentOf, sinceReview, worktreeMeant } from '../../results/effects/changes';
import { hostMoves } from '../../results/state/pull-request';
import type { Patch, Scope } from '../../results/views/types';
import { everyone, onProject, onTask, query, text } from './declare';

/** A task with only one result needs no worktree to be named. */
const worktree = text.optional();
const version = text.regex(/^\d+:[\da-f]+$/).transform((each) => each as NonNullable<Version>);
const flag = z.boolean().optional();
const scope = z.object({ worktree, sinceReview: z.boolean().optional() }).optional();

export const resultActions = {
  'mark-reviewed': onTask({ run: ({ project }, { task }) => project.results.markReviewed(task) }),
  /** Returns the comment's id. */
  comment: onTask({
    input: {
      comment: z.object({
        id: text.optional(),
        text,
        worktree,
        path: text,
        version: version.optional(),
        side: z.enum(['before', 'after']).optional(),
        lines: z.tuple([z.int(), z.int()]),
      }),
    },
    run: ({ project }, { task, comment }) => project.results.comment(task, comment),
  }),
  'delete-comment': onTask({
    input: { comment: text },
    run: ({ project }, { task, comment }) => project.results.deleteComment(task, comment),
  }),
  /** Sends the unsent comments with the note, and opens the task again. */
  revise: onTask({
    input: { note: text, worktree },
    beginsWork: true,
    run: ({ project }, { task, note, worktree }) => project.results.revise(task, note, worktree),
  }),
  /** Merges the folder into the worktree and checks that. A step settles any conflict. */
  update: onTask({
    input: { worktree },
    beginsWork: true,
    run: ({ project }, { task, worktree }) => project.results.update(task, worktree),
  }),
  /** Asks for tests of the `unneededParts`, and opens the task again. */
  'add-tests': onTask({
    input: { worktree },
    beginsWork: true,
    run: ({ project }, { task, worktree }) => project.results.addTests(task, worktree),
  }),
  /** Allows those of an unattended task's denials, or all of them, and opens the task again. */
  allow: onTask({
    input: { denials: z.array(text).optional(), worktree },
    beginsWork: true,
    run: ({ project }, { task, denials, worktree }) =>
      project.results.allow(task, denials, worktree),
  }),
  apply: onTask({
    input: { worktree: text },
    run: ({ project }, { task, worktree }) =>
      project.results.useAlone(task, ({ applier }) => applier.apply(task, worktree)),
  }),
  /** Updates and rechecks first if the folder has moved on, and applies only what the checks have seen. */
  'recheck-and-apply': onTask({
    input: { worktree: text },
    beginsWork: true,
    run: ({ project }, { task, worktree }) => project.results.recheckAndApply(task, worktree),
  }),
  'cancel-recheck': onTask({ run: ({ project }, { task }) => project.results.cancelRecheck(task) }),
  /** Checks several results together, and takes those that pass into the folder or onto one branch. */
  land: onProject({
    input: { tasks: z.array(text), branch: text.optional() },
    beginsWork: true,
    run: ({ project }, { tasks, branch }) => project.landings.land(tasks, branch),
  }),
  'cancel-landing': onTask({ run: ({ project }, { task }) => project.landings.cancel(task) }),
  discard: onTask({
    input: { worktree: text },
    run: ({ project }, { task, worktree }) => project.results.discard(task, worktree),
  }),
  'merge-by-hand': onTask({
    input: { worktree: text },
    run: ({ project }, { task, worktree }) =>
      project.results.useAlone(task, ({ applier }) => applier.applyWithConflicts(task, worktree)),
  }),
  /** During a merge by hand, `ours` is the user's side. */
  'take-side': onTask({
    input: { path: text, side: z.enum(['ours', 'theirs']) },
    run: ({ project }, { task, path, side }) =>
      project.results.useAlone(task, ({ handMerger }) => handMerger.takeSide(task, path, side)),
  }),
  'finish-merge': onTask({
    beginsWork: true,
    run: ({ project }, { task }) =>
      project.results.useAlone(task, ({ handMerger }) => handMerger.finish(task)),
  }),
  /** Returns the copies in which edits of the user's were saved. */
  'cancel-merge': onTask({
    run: ({ project }, { task }) =>
      project.results.useAlone(task, ({ handMerger }) => handMerger.cancel(task)),
  }),
  /** The files in `keep` stay as they are. */
  undo: onTask({
    input: { keep: z.array(text).optional() },
    run: ({ project }, { task, keep }) =>
      project.results.useAlone(task, ({ undo }) => undo.undo(task, 'undo', keep)),
  }),
  redo: onTask({
    run: ({ project }, { task }) =>
      project.results.useAlone(task, ({ undo }) => undo.undo(task, 'redo')),
  }),
  commit: onTask({
    input: {
      worktree,
      name: text,
      message: text,
      inclusion: z.enum(['none', 'shared', 'all']).optional(),
      keepsCommits: flag,
    },
    run: ({ project }, { task, ...request }) =>
      project.results.use(task, ({ committer }) => committer.commit(task, request)),
  }),
  'check-branch': onTask({
    run: ({ project }, { task }) =>
      project.results.use(task, ({ rechecker, closed }) => rechecker.checkBranch(task, closed)),
  }),
  /** Pushes, if the branch is still at the `tip` that was previewed. */
  'pull-request': onTask({
    input: {
      tip: text,
      title: text,
      base: text.optional(),
      isDraft: flag,
      follows: flag,
      allowsLeaks: flag,
    },
    beginsWork: true,
    run: ({ project }, { task, tip, ...options }) => project.results.push(task, tip, options),
  }),
  /** Gives or withdraws the consent to push to the task's branch, and to reply on its pull request. */
  follow: onTask({
    input: { follows: z.boolean() },
    beginsWork: true,
    run: ({ project }, { task, follows }) => project.results.follow(task, follows),
  }),
  /** Reads the pull request, and acts once: as `move` says, or else as following would. */
  sync: onTask({
    input: { move: z.enum(hostMoves).optional() },
    beginsWork: true,
    run: ({ project }, { task, move }) =>
      project.results.use(task, ({ follower }) => follower.sync(task, move)),
  }),
};

export const resultQueries = {
  /** What a task changed, in the order in which to review it. */
  changes: query({
    args: z.tuple([text, scope]),
    openTo: everyone,
    run: ({ project }, task, scope?) => changesInScope(project, task, scope),
  }),
  patch: query({
    args: z.tuple([text, scope]),
    openTo: everyone,
    run: async ({ project }, task, scope?): Promise<Patch> => {
      const changes = await changesInScope(project, task, scope);
      const { bytes, omitted } = await project.ports.trees.patch(changes);
      return { base64: bytes.toString('base64'), omitted };
    },
  }),
  /** One side of a change, in base64. */
  file: query({
    args: z.tuple([version]),
    openTo: everyone,
    run: async ({ project }, version) =>
      (await contentOf(project.ports.trees, version)).toString('base64'),
  }),
  previewApply: query({
    args: z.tuple([text, text]),
    openTo: everyone,
    run: ({ project }, task, worktree) =>
      project.results.use(task, ({ applier }) => applier.preview(task, worktree)),
  }),
  /** The preview is for the task's own branch if it has one, unless `name` is another. */
  previewCommit: query({
    args: z.tuple([
      text,
      z.object({ worktree, name: text.optional(), keepsCommits: flag }).optional(),
    ]),
    run: ({ project }, task, request?) =>
      project.results.use(task, ({ committer }) => committer.preview(task, request ?? {})),
  }),
  previewPullRequest: query({
    args: z.tuple([text, text.optional()]),
    openTo: everyone,
    run: ({ project }, task, base?) =>
      project.results.use(task, ({ pusher }) => pusher.preview(task, base)),
  }),
  /** What `undo` would do to the folder, or `redo` for a task that was undone. It refuses as they would. */
  previewUndo: query({
    args: z.tuple([text, z.array(text).optional()]),
    openTo: everyone,
    run: ({ project }, task, keep?) =>
      project.results.use(task, ({ undo }) => undo.preview(task, keep)),
  }),
};

async function changesInScope(project: Project, id: string, scope: Scope = {}): Promise<Change[]> {
  const task = project.tasks.get(id);
  const worktree = worktreeMeant(task, scope.worktree);
  const changes = await changesOf(project.ports, task, worktree);
  return scope.sinceReview ? sinceReview(task, worktree, changes) : changes;
}
