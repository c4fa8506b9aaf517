// What GitHub's and GitLab's adapters have in common.

import * as z from 'zod';
import { limits } from '../../base/limits';
import type { HostCheck, HostReport, Proposal } from '../../model/code-host';
import type { Destination } from '../../results/state/result';

/** A pull request on a host. `project` is a path such as "owner/name". */
export interface Target {
  project: string;
  number: number;
}

/** One host's way to do what `CodeHost` asks. */
export interface Dialect {
  open(branch: string, to: Destination, proposal: Proposal): Promise<string>;
  /** The reports are in the order of the targets. */
  look(targets: Target[]): Promise<(HostReport | Error)[]>;
  /** The checks of a branch's last few commits, latest first. */
  checksOn(target: Target, branch: string): Promise<HostCheck[]>;
  logOf(target: Target, job: string): Promise<string>;
  reply(target: Target, thread: string | undefined, text: string): Promise<void>;
  bodyOf(target: Target): Promise<string>;
  setBody(target: Target, body: string): Promise<void>;
}

/** The latest commit's checks may still be running, or may not run for every commit. */
export const commitsLookedAt = 5;

export const pageInfo = 'pageInfo { hasNextPage endCursor }';

export interface Page<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor: string | null };
}

/** A host gives null for a node that the user may not see. */
export function nodesOf<Node>(node: z.ZodType<Node>): z.ZodType<Node[]> {
  return z
    .array(node.nullable())
    .nullable()
    .transform((nodes) => (nodes ?? []).filter((each) => each !== null));
}

export function pageOf<Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> {
  return z.object({
    nodes: nodesOf(node),
    pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  });
}

export async function allPages<Node>(
  first: Page<Node> | null | undefined,
  pageAfter: (cursor: string) => Promise<Page<Node>>,
): Promise<Node[]> {
  const nodes = [...(first?.nodes ?? [])];
  for (let page = first, pages = 1; page?.pageInfo.hasNextPage; pages++) {
    if (pages === limits.hostPages)
      throw new Error(
        `The pull request has more than ${nodes.length} threads, reviews or checks, which is more than Taskwright reads.`,
      );
    page = await pageAfter(page.pageInfo.endCursor ?? '');
    nodes.push(...page.nodes);
  }
  return nodes;
}

export function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}
