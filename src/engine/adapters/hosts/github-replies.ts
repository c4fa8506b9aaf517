// What Taskwright asks GitHub about a pull request, and what it makes of the answer.

import { intersection, sortBy, uniqBy } from 'lodash-es';
import * as z from 'zod';
import { paragraphs } from '../../base/prose';
import type { HostCheck, HostComment } from '../../model/code-host';
import { nodesOf, pageInfo, pageOf } from './dialect';

const remarkFields = 'id body url viewerDidAuthor isMinimized author { __typename login }';
const remark = z.object({
  id: z.string(),
  body: z.string(),
  url: z.string(),
  viewerDidAuthor: z.boolean(),
  isMinimized: z.boolean(),
  author: z.object({ __typename: z.string(), login: z.string() }).nullable(),
});

const verdict = { state: z.string(), authorCanPushToRepository: z.boolean() };
const review = remark.extend(verdict);
const thread = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  path: z.string(),
  line: z.int().nullable(),
  startLine: z.int().nullable(),
  diffSide: z.string(),
  comments: z.object({
    nodes: nodesOf(remark.extend({ pullRequestReview: z.object(verdict).nullable() })),
  }),
});

const check = z.discriminatedUnion('__typename', [
  z.object({
    __typename: z.literal('CheckRun'),
    id: z.string(),
    databaseId: z.number().nullable(),
    name: z.string(),
    conclusion: z.string().nullable(),
    detailsUrl: z.string().nullable(),
    title: z.string().nullable(),
    summary: z.string().nullable(),
    checkSuite: z.object({
      workflowRun: z
        .object({ event: z.string(), workflow: z.object({ name: z.string() }) })
        .nullable(),
    }),
  }),
  z.object({
    __typename: z.literal('StatusContext'),
    id: z.string(),
    context: z.string(),
    state: z.string(),
    targetUrl: z.string().nullable(),
    description: z.string().nullable(),
  }),
]);

/** A list that may have more pages: how to ask for one, and how to read it. */
export interface List<Node> {
  /** `after` is GraphQL for the cursor. */
  fields(after: string): string;
  node: z.ZodType<Node>;
}

export const reviews: List<z.infer<typeof review>> = {
  fields: (after) => `reviews(first: 100, after: ${after}) {
    ${pageInfo} nodes { ${remarkFields} state authorCanPushToRepository } }`,
  node: review,
};

export const threads: List<z.infer<typeof thread>> = {
  fields: (after) => `reviewThreads(first: 50, after: ${after}) {
    ${pageInfo} nodes { id isResolved path line startLine diffSide comments(last: 50) {
      nodes { ${remarkFields} pullRequestReview { state authorCanPushToRepository } } } } }`,
  node: thread,
};

export const checks: List<z.infer<typeof check>> = {
  fields: (after) => `contexts(first: 100, after: ${after}) {
    ${pageInfo} nodes { __typename
      ... on CheckRun { id databaseId name conclusion detailsUrl title summary
        checkSuite { workflowRun { event workflow { name } } } }
      ... on StatusContext { id context state targetUrl description } } }`,
  node: check,
};

export const rollupFields = `statusCheckRollup { id ${checks.fields('null')} }`;
export const rollup = z.object({ id: z.string(), contexts: pageOf(check) }).nullable();

export const pullRequestFields = `
  id state isDraft headRefOid baseRefName mergeable reviewDecision
  commits(last: 1) { nodes { commit { ${rollupFields} } } }
  ${reviews.fields('null')}
  ${threads.fields('null')}
  comments(last: 50) { nodes { ${remarkFields} } }`;

export const pullRequest = z.object({
  id: z.string(),
  state: z.enum(['OPEN', 'MERGED', 'CLOSED']),
  isDraft: z.boolean(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  mergeable: z.string(),
  reviewDecision: z.string().nullable(),
  commits: z.object({
    nodes: nodesOf(z.object({ commit: z.object({ statusCheckRollup: rollup }) })),
  }),
  reviews: pageOf(review).nullable(),
  reviewThreads: pageOf(thread),
  comments: z.object({ nodes: nodesOf(remark) }),
});

const statuses: Record<string, HostCheck['status'] | undefined> = {
  SUCCESS: 'passed',
  FAILURE: 'failed',
  ERROR: 'failed',
  TIMED_OUT: 'failed',
  STARTUP_FAILURE: 'failed',
  PENDING: 'running',
  EXPECTED: 'running',
};

/** A commit also lists the runs that a later run of the same workflow has replaced. */
export function checksFrom(nodes: z.infer<typeof check>[]): HostCheck[] {
  const newestFirst = sortBy(nodes, (node) =>
    node.__typename === 'CheckRun' ? -(node.databaseId ?? 0) : 0,
  );
  const current = uniqBy(newestFirst, (node) =>
    node.__typename === 'CheckRun' ? JSON.stringify([node.name, node.checkSuite]) : node.context,
  );
  return intersection(nodes, current).map(checkFrom);
}

function checkFrom(node: z.infer<typeof check>): HostCheck {
  if (node.__typename === 'StatusContext') {
    const { id, context: name, state, targetUrl, description } = node;
    const status = statuses[state] ?? 'other';
    return { id, name, status, url: targetUrl ?? undefined, summary: description ?? undefined };
  }
  const { id, name, conclusion, detailsUrl, databaseId, title, summary } = node;
  const workflow = node.checkSuite.workflowRun?.workflow.name;
  return {
    id,
    name: workflow ? `${workflow} / ${name}` : name,
    status: statuses[conclusion ?? 'PENDING'] ?? 'other',
    url: detailsUrl ?? undefined,
    job: workflow && databaseId ? String(databaseId) : undefined,
    summary: paragraphs(title ?? '', summary ?? ''),
  };
}

type Review = z.infer<typeof review>;

/** The reviews that still count. A person's later approval replaces their request for changes. */
export function standingReviews(all: Review[]): Review[] {
  const verdicts = all.filter(({ state }) =>
    /^(APPROVED|CHANGES_REQUESTED|DISMISSED)$/.test(state),
  );
  return verdicts.filter(
    (each, index) =>
      !verdicts
        .slice(index + 1)
        .some(({ author, state }) => author?.login === each.author?.login && state !== each.state),
  );
}

export function commentsFrom(found: {
  reviews: Review[];
  threads: z.infer<typeof thread>[];
  remarks: z.infer<typeof remark>[];
}): HostComment[] {
  const standing = standingReviews(found.reviews);
  const inReviews = found.reviews.flatMap((each) => {
    const asks = each.state === 'CHANGES_REQUESTED' && standing.includes(each);
    return commentFrom(each, asks ? 'request' : 'remark', each);
  });
  const inThreads = found.threads.flatMap((each) => {
    const { id, isResolved, path, line, startLine, diffSide } = each;
    const lines: [number, number] | undefined =
      line !== null && diffSide === 'RIGHT' ? [Math.min(startLine ?? line, line), line] : undefined;
    return each.comments.nodes.flatMap((comment) => {
      const { pullRequestReview: within } = comment;
      const kind = isResolved ? 'resolved' : within?.state === 'APPROVED' ? 'remark' : 'request';
      return commentFrom(comment, kind, within).map((made) => ({
        ...made,
        thread: id,
        place: { path, lines },
      }));
    });
  });
  const remarks = found.remarks.flatMap((each) => commentFrom(each, 'remark', null));
  return [...inThreads, ...inReviews, ...remarks];
}

/** Only a review says whether its author may push. A pending one has not been sent yet. */
function commentFrom(
  { id, body, url, author, viewerDidAuthor, isMinimized }: z.infer<typeof remark>,
  kind: HostComment['kind'],
  within: Pick<Review, keyof typeof verdict> | null,
): HostComment[] {
  if (within?.state === 'PENDING' || !body.trim()) return [];
  const isWriter = within?.authorCanPushToRepository;
  return [
    {
      id,
      url,
      text: body,
      kind: isMinimized ? 'resolved' : kind,
      author: author?.login ?? 'ghost',
      isOwn: viewerDidAuthor,
      standing: author?.__typename === 'Bot' ? 'bot' : isWriter ? 'writer' : 'other',
    },
  ];
}
