import { pick } from 'lodash-es';
import type { TaskView } from '../engine/api/views';
import { askJson, openAsks } from './asks';
import { rowJson } from './task-text';

/** A task as `--json` prints it. Programs rely on these fields. */
export function taskJson(task: TaskView): object {
  return {
    ...rowJson(task, task.folder),
    goal: task.goal,
    playbook: task.setup.playbook,
    workIn: task.setup.workIn,
    whenReady: task.setup.whenReady,
    unattended: task.setup.unattended ?? false,
    denials: task.denials.map(({ text, isAllowed }) => ({ text, allowed: isAllowed })),
    assumptions: task.assumptions,
    sandbox: task.sandbox,
    directory: task.directory,
    steps: task.steps.map(({ key, title, role, state }) => ({ key, title, role, state })),
    asks: openAsks(task).map(askJson),
    attachments: task.attachments.map(({ name }) => name),
    messages: task.messages.map(({ by, step, text, status }) => ({ by, step, text, status })),
    comments: task.comments.map(({ text, place }) => ({
      text,
      path: place?.path,
      lines: place?.lines,
    })),
    operation: task.operation,
    recovery: task.recovery,
    branch: task.branch && {
      name: task.branch.name,
      unchecked: task.branch.unchecked,
      checks: task.branch.checks,
      unpushed: task.branch.isUnpushed,
    },
    pullRequest: task.branch?.pullRequest,
    onHost: task.pullRequest && {
      ...pick(task.pullRequest, 'state', 'status', 'notes', 'moves'),
      followed: task.pullRequest.isFollowed,
      failing: task.pullRequest.failing.map(({ name, url }) => ({ name, url })),
      comments: task.pullRequest.comments.map((each) => pick(each, 'author', 'excerpt', 'url')),
    },
    landing: task.landing && {
      landed: task.landing.isLanded,
      message: task.landing.text,
      ...pick(task.landing, 'cause', 'clashesWith', 'excerpt'),
    },
    worktrees: task.worktrees.map(({ id, name, directory, unapplied, proof }) => ({
      id,
      name,
      directory,
      unapplied,
      proof,
    })),
    unneededParts: task.unneededParts.map(({ path, lines, worktree }) => ({
      path,
      lines,
      worktree,
    })),
  };
}
