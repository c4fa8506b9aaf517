// What Taskwright asks GitLab about a merge request, and what it makes of the answer.

import * as z from 'zod';
import type { HostCheck, HostComment } from '../../model/code-host';
import { nodesOf, pageInfo, pageOf } from './dialect';

export const job = z.object({
  id: z.string(),
  name: z.string().nullable(),
  status: z.string().nullable(),
  allowFailure: z.boolean(),
  kind: z.string(),
  webPath: z.string().nullable(),
});

export const jobsFields = (after: string): string =>
  `jobs(first: 100, retried: false, after: ${after}) {
    ${pageInfo} nodes { id name status allowFailure kind webPath } }`;

export const pipelineFields = `id project { fullPath } ${jobsFields('null')}`;
export const pipeline = z.object({
  id: z.string(),
  project: z.object({ fullPath: z.string() }).nullable(),
  jobs: pageOf(job).nullable(),
});

const note = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string().nullable(),
  system: z.boolean(),
  internal: z.boolean().nullable(),
  maxAccessLevelOfAuthor: z.string().nullable(),
  author: z.object({ username: z.string(), bot: z.boolean() }).nullable(),
  position: z
    .object({
      filePath: z.string(),
      newLine: z.int().nullable(),
      diffRefs: z.object({ headSha: z.string() }),
    })
    .nullable(),
});

export const discussion = z.object({
  replyId: z.string(),
  resolvable: z.boolean(),
  resolved: z.boolean(),
  notes: z.object({ nodes: nodesOf(note) }),
});

export const discussionsFields = (after: string): string =>
  `discussions(first: 50, after: ${after}) {
    ${pageInfo} nodes { replyId resolvable resolved notes(last: 50) { nodes {
      id body url system internal maxAccessLevelOfAuthor author { username bot }
      position { filePath newLine diffRefs { headSha } } } } } }`;

export const mergeRequestFields = `
  iid state draft diffHeadSha targetBranch conflicts approved
  approvedBy(first: 1) { nodes { username } }
  reviewers(first: 20) { nodes { username mergeRequestInteraction { reviewState } } }
  headPipeline { ${pipelineFields} }
  ${discussionsFields('null')}`;

const reviewer = z.object({
  username: z.string(),
  mergeRequestInteraction: z.object({ reviewState: z.string().nullable() }).nullable(),
});

export const mergeRequest = z.object({
  iid: z.string(),
  state: z.string(),
  draft: z.boolean(),
  diffHeadSha: z.string().nullable(),
  targetBranch: z.string(),
  conflicts: z.boolean(),
  approved: z.boolean(),
  approvedBy: z.object({ nodes: nodesOf(z.unknown()) }).nullable(),
  reviewers: z.object({ nodes: nodesOf(reviewer) }).nullable(),
  headPipeline: pipeline.nullable(),
  discussions: pageOf(discussion),
});

const statuses: Record<string, HostCheck['status'] | undefined> = {
  SUCCESS: 'passed',
  FAILED: 'failed',
  CANCELING: 'other',
  CANCELED: 'other',
  SKIPPED: 'other',
  MANUAL: 'other',
};

/** A merge request from a fork has its pipeline in the fork, so a job is known with its `project`. */
export function checkFrom(node: z.infer<typeof job>, origin: string, project: string): HostCheck {
  const { id, name, allowFailure, kind, webPath } = node;
  const status = statuses[node.status ?? ''] ?? 'running';
  const number = id.split('/').at(-1) ?? '';
  return {
    id,
    name: name ?? 'job',
    status: status === 'failed' && allowFailure ? 'other' : status,
    url: webPath ? origin + webPath : undefined,
    job: kind === 'BUILD' ? `${encodeURIComponent(project)}/jobs/${number}` : undefined,
  };
}

const writers = ['Developer', 'Maintainer', 'Owner'];

/** A review is no note of its own, so the last plain comment of one who asks for changes stands for it. */
export function commentsFrom(
  discussions: z.infer<typeof discussion>[],
  { requesters, ...around }: { user?: string; head: string; requesters: string[] },
): HostComment[] {
  const comments = discussions.flatMap((each) => commentsIn(each, around));
  const reviews = requesters.map((name) =>
    comments.findLast(({ author, kind }) => author === name && kind === 'remark'),
  );
  return comments.map((each) => (reviews.includes(each) ? { ...each, kind: 'request' } : each));
}

/** An internal note is left out, since a reply to it could make it known. */
function commentsIn(
  { replyId, resolvable, resolved, notes }: z.infer<typeof discussion>,
  around: { user?: string; head: string },
): HostComment[] {
  return notes.nodes
    .filter(({ system, internal }) => !system && !internal)
    .map(({ id, body, url, author, position, maxAccessLevelOfAuthor }): HostComment => {
      const name = author?.username ?? 'ghost';
      const isWriter = writers.includes(maxAccessLevelOfAuthor ?? '');
      const line = position?.diffRefs.headSha === around.head ? position.newLine : null;
      return {
        id,
        thread: replyId,
        text: body,
        url: url ?? undefined,
        author: name,
        isOwn: name === around.user,
        standing: author?.bot ? 'bot' : isWriter ? 'writer' : 'other',
        kind: resolved ? 'resolved' : resolvable ? 'request' : 'remark',
        place: position
          ? { path: position.filePath, lines: line === null ? undefined : [line, line] }
          : undefined,
      };
    });
}
