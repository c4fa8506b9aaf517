import { get } from 'lodash-es';
import * as z from 'zod';
import { messageOf } from '../../base/errors';
import type { HostCheck, HostReport, Proposal } from '../../model/code-host';
import type { Destination } from '../../results/state/result';
import {
  allPages,
  asError,
  commitsLookedAt,
  type Dialect,
  nodesOf,
  type Page,
  pageOf,
  type Target,
} from './dialect';
import * as replies from './github-replies';
import type { HostProgram } from './program';

const states = { OPEN: 'open', MERGED: 'merged', CLOSED: 'closed' } as const;

export class GitHub implements Dialect {
  constructor(private readonly gh: HostProgram) {}

  async open(branch: string, to: Destination, proposal: Proposal): Promise<string> {
    const { repository = '', fork, base } = to;
    const args = [
      `--repo=${repository}`,
      `--head=${fork ? `${fork.split('/')[0]}:` : ''}${branch}`,
      `--title=${proposal.title}`,
      '--body-file=-',
      ...(base ? [`--base=${base}`] : []),
      ...(proposal.isDraft ? ['--draft'] : []),
    ];
    const { status, stdout, stderr } = await this.gh.run(['pr', 'create', ...args], proposal.body);
    const [address] = /https?:\/\/\S+\/pull\/\d+/.exec(stdout + stderr) ?? [];
    if (address && (status === 0 || stderr.includes('already exists'))) return address;
    throw new Error(`gh could not create the pull request. It said: ${this.gh.tidy(stderr)}`);
  }

  async look(targets: Target[]): Promise<(HostReport | Error)[]> {
    const each = targets.map(
      (target, index) =>
        `p${index}: ${repositoryField(target)} { pullRequest(number: ${target.number}) { ...Followed } }`,
    );
    const { data, complaints } = await this.gh.queryInPart(
      `query Look { ${each.join('\n')} } fragment Followed on PullRequest { ${replies.pullRequestFields} }`,
      {},
    );
    const reports: (HostReport | Error)[] = [];
    for (const index of targets.keys())
      reports.push(
        await this.reportFrom(get(data, [`p${index}`, 'pullRequest']), complaints).catch(asError),
      );
    return reports;
  }

  async checksOn(target: Target, branch: string): Promise<HostCheck[]> {
    const history = z.object({ nodes: nodesOf(z.object({ statusCheckRollup: replies.rollup })) });
    const { repository } = await this.gh.query(
      `query BaseChecks($ref: String!) { ${repositoryField(target)} { ref(qualifiedName: $ref) { target {
        ... on Commit { history(first: ${commitsLookedAt}) { nodes { ${replies.rollupFields} } } } } } } }`,
      { ref: `refs/heads/${branch}` },
      z.object({
        repository: z.object({ ref: z.object({ target: z.object({ history }) }).nullable() }),
      }),
    );
    const checks: HostCheck[] = [];
    for (const { statusCheckRollup } of repository.ref?.target.history.nodes ?? [])
      checks.push(...(await this.checksIn(statusCheckRollup)));
    return checks;
  }

  logOf({ project }: Target, job: string): Promise<string> {
    const path = `repos/${project}/actions/jobs/${job}/logs`;
    // Newer versions of gh print a log with colours only with this option, which older ones refuse.
    return this.gh.get(path, '--allow-escape-sequences').catch((error: unknown) => {
      if (!messageOf(error).includes('unknown flag')) throw error;
      return this.gh.get(path);
    });
  }

  async reply(target: Target, thread: string | undefined, body: string): Promise<void> {
    const [mutation, field] = thread
      ? ['addPullRequestReviewThreadReply', 'pullRequestReviewThreadId']
      : ['addComment', 'subjectId'];
    await this.gh.query(
      `mutation Reply($id: ID!, $body: String!) { ${mutation}(input: { ${field}: $id, body: $body }) { clientMutationId } }`,
      { id: thread ?? (await this.read(target)).id, body },
      z.unknown(),
    );
  }

  async bodyOf(target: Target): Promise<string> {
    return (await this.read(target)).body;
  }

  async setBody(target: Target, body: string): Promise<void> {
    await this.gh.query(
      `mutation SetBody($id: ID!, $body: String!) { updatePullRequest(input: { pullRequestId: $id, body: $body }) { clientMutationId } }`,
      { id: (await this.read(target)).id, body },
      z.unknown(),
    );
  }

  private async read(target: Target): Promise<{ id: string; body: string }> {
    const pullRequest = z.object({ id: z.string(), body: z.string() });
    const { repository } = await this.gh.query(
      `query Body { ${repositoryField(target)} { pullRequest(number: ${target.number}) { id body } } }`,
      {},
      z.object({ repository: z.object({ pullRequest }) }),
    );
    return repository.pullRequest;
  }

  private async reportFrom(reply: unknown, complaints: string): Promise<HostReport> {
    if (!reply) this.gh.fail(complaints || 'There is no such pull request');
    const found = this.gh.parse(replies.pullRequest, reply);
    const owner = { id: found.id, type: 'PullRequest' };
    const reviews = await this.whole(found.reviews, replies.reviews, owner);
    const threads = await this.whole(found.reviewThreads, replies.threads, owner);
    // GitHub decides only where a branch's rules ask for reviews.
    const verdicts = replies
      .standingReviews(reviews)
      .filter((each) => each.authorCanPushToRepository)
      .map(({ state }) => state);
    const says = (verdict: string): boolean =>
      found.reviewDecision ? found.reviewDecision === verdict : verdicts.includes(verdict);
    return {
      state: states[found.state],
      isDraft: found.isDraft,
      head: found.headRefOid,
      base: found.baseRefName,
      conflicts: found.mergeable === 'CONFLICTING',
      review: says('CHANGES_REQUESTED')
        ? 'changes-requested'
        : says('APPROVED')
          ? 'approved'
          : undefined,
      checks: await this.checksIn(found.commits.nodes[0]?.commit.statusCheckRollup),
      comments: replies.commentsFrom({ reviews, threads, remarks: found.comments.nodes }),
    };
  }

  private async checksIn(rollup: z.infer<typeof replies.rollup> | undefined): Promise<HostCheck[]> {
    if (!rollup) return [];
    const owner = { id: rollup.id, type: 'StatusCheckRollup' };
    return replies.checksFrom(await this.whole(rollup.contexts, replies.checks, owner));
  }

  private whole<Node>(
    first: Page<Node> | null,
    list: replies.List<Node>,
    owner: { id: string; type: string },
  ): Promise<Node[]> {
    return allPages(first, async (after) => {
      const { node } = await this.gh.query(
        `query More($id: ID!, $after: String) { node(id: $id) { ... on ${owner.type} { page: ${list.fields('$after')} } } }`,
        { id: owner.id, after },
        z.object({ node: z.object({ page: pageOf(list.node) }) }),
      );
      return node.page;
    });
  }
}

function repositoryField({ project }: Target): string {
  const [owner, name] = project.split('/').map((part) => JSON.stringify(part));
  return `repository(owner: ${owner}, name: ${name})`;
}
