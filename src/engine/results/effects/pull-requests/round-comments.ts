// Makes a round's comments from a host's report: each failed check with its log, and each thread with its lines.

import { messageOf } from '../../../base/errors';
import { limits } from '../../../base/limits';
import { hiding } from '../../../base/prose';
import { failingPartOf } from '../../../evidence/job-log';
import type { HostCheck, HostReport } from '../../../model/code-host';
import type { Ports } from '../../../model/ports';
import type { Task } from '../../../model/task';
import { type HostDraft, reviewDrafts } from '../../rules/host-news';
import { handledKeys } from '../../state/following';
import type { HostMove, PullRequest } from '../../state/pull-request';
import type { Comment } from '../../state/result';
import { placeIn } from '../places';

export async function draftsFor(
  ports: Ports,
  task: Task,
  { address, seen }: PullRequest,
  { report, moves }: { report: HostReport; moves: HostMove[] },
): Promise<HostDraft[]> {
  const handled = handledKeys(task);
  const due = (moves.includes('checks') ? (seen?.failing ?? []) : []).filter(
    ({ id, failsOnBase }) => !failsOnBase && !handled.has(id),
  );
  const drafts: HostDraft[] = [];
  // The others are most often the same failure on another system. They run again after the push.
  for (const [index, { id, name, url }] of due.slice(0, limits.failedChecksInRound).entries()) {
    const keys = index === 0 ? due.map((each) => each.id) : [id];
    const text = await logOf(
      ports,
      address,
      report.checks.find((each) => each.id === id),
    );
    drafts.push({ text, host: { kind: 'check', keys, name, url } });
  }
  const who = { allowed: ports.settings.allowedAuthors(), fromAnyone: moves.includes('comments') };
  if (who.fromAnyone || moves.includes('review')) drafts.push(...reviewDrafts(task, report, who));
  return drafts.slice(0, limits.comments);
}

async function logOf({ codeHost }: Ports, address: string, check?: HostCheck): Promise<string> {
  const summary = failingPartOf(check?.summary ?? '');
  if (!check?.job) return summary || 'The host keeps no log of this check.';
  return codeHost
    .logOf(address, check.job)
    .then(
      failingPartOf,
      (error: unknown) => summary || `The log could not be read. ${messageOf(error)}`,
    );
}

/** `files` is a snapshot of the commit that the comments' lines count in. */
export async function roundComments(
  ports: Ports,
  task: Task,
  drafts: HostDraft[],
  files: string,
): Promise<Comment[]> {
  const { trees, remotes, worktrees } = ports;
  const comments: Comment[] = [];
  for (const { text, host, place: where } of drafts) {
    const path = where && worktrees.fromTop(where.path);
    const version = path && (await trees.versionsIn(files, [path])).get(path);
    const place =
      path && version && where.lines
        ? await placeIn(trees, { path, version, side: 'after', lines: where.lines }).catch(
            () => undefined,
          )
        : undefined;
    const secrets = await remotes.secretsIn(text);
    comments.push({
      id: task.id + ports.newId(),
      text: hiding(secrets, text),
      place,
      worktree: task.branch?.worktree,
      host: host.kind === 'review' && !place ? { ...host, path } : host,
    });
  }
  return comments;
}
