import { groupBy } from 'lodash-es';
import * as z from 'zod';
import type { HostCheck, HostReport, Proposal } from '../../model/code-host';
import type { Destination } from '../../results/state/result';
import {
  allPages,
  asError,
  commitsLookedAt,
  type Dialect,
  nodesOf,
  pageOf,
  type Target,
} from './dialect';
import * as replies from './gitlab-replies';
import type { HostProgram } from './program';

type MergeRequest = z.infer<typeof replies.mergeRequest>;

export class GitLab implements Dialect {
  constructor(private readonly glab: HostProgram) {}

  async open(branch: string, to: Destination, proposal: Proposal): Promise<string> {
    const { repository = '', fork, base } = to;
    const args = [
      `--repo=https://${repository}`,
      `--head=https://${fork ? `${this.glab.hostname}/${fork}` : repository}`,
      `--source-branch=${branch}`,
      `--title=${proposal.title}`,
      `--description=${proposal.body}`,
      ...(base ? [`--target-branch=${base}`] : []),
      ...(proposal.isDraft ? ['--draft'] : []),
    ];
    const { status, stdout, stderr } = await this.glab.run(['mr', 'create', '--yes', ...args]);
    const [address] = /https?:\/\/\S+\/-\/merge_requests\/\d+/.exec(stdout) ?? [];
    if (address && status === 0) return address;
    // glab wraps its messages at any space.
    const [, existing] = /already\s+exists[^!]*!(\d+)/.exec(stdout + stderr) ?? [];
    if (existing) return `https://${repository}/-/merge_requests/${existing}`;
    const words = stderr.replace(/^[^]*\bERROR\b/, '');
    throw new Error(`glab could not create the merge request. It said: ${this.glab.tidy(words)}`);
  }

  /** GitLab limits a query's complexity, so each project has one of its own. A folder seldom has two. */
  async look(targets: Target[]): Promise<(HostReport | Error)[]> {
    const reports = new Map<Target, HostReport | Error>();
    for (const [project, wanted] of Object.entries(groupBy(targets, 'project'))) {
      const mergeRequests = z.object({ nodes: nodesOf(replies.mergeRequest) });
      const reply = await this.glab.query(
        `query Look($project: ID!, $iids: [String!]) { currentUser { username }
          project(fullPath: $project) { mergeRequests(iids: $iids, first: ${wanted.length}) {
            nodes { ${replies.mergeRequestFields} } } } }`,
        { project, iids: wanted.map(({ number }) => String(number)) },
        z.object({
          currentUser: z.object({ username: z.string() }).nullable(),
          project: z.object({ mergeRequests }).nullable(),
        }),
      );
      for (const target of wanted) {
        const found = reply.project?.mergeRequests.nodes.find(({ iid }) => +iid === target.number);
        const user = reply.currentUser?.username;
        if (found) reports.set(target, await this.reportFrom(found, target, user).catch(asError));
      }
    }
    const missing = `${this.glab.hostname} has no such merge request, or glab is not signed in to see it.`;
    return targets.map((target) => reports.get(target) ?? new Error(missing));
  }

  async checksOn({ project }: Target, ref: string): Promise<HostCheck[]> {
    const reply = await this.glab.query(
      `query BaseChecks($project: ID!, $ref: String) { project(fullPath: $project) {
        pipelines(ref: $ref, first: ${commitsLookedAt}) { nodes { ${replies.pipelineFields} } } } }`,
      { project, ref },
      z.object({
        project: z.object({ pipelines: z.object({ nodes: nodesOf(replies.pipeline) }).nullable() }),
      }),
    );
    const checks: HostCheck[] = [];
    for (const pipeline of reply.project.pipelines?.nodes ?? [])
      checks.push(...(await this.checksIn(pipeline)));
    return checks;
  }

  logOf(_target: Target, job: string): Promise<string> {
    return this.glab.get(`projects/${job}/trace`);
  }

  async reply(target: Target, discussionId: string | undefined, body: string): Promise<void> {
    const { id } = await this.read(target, 'id', z.object({ id: z.string() }));
    await this.mutate('createNote', 'CreateNoteInput', { noteableId: id, discussionId, body });
  }

  async bodyOf(target: Target): Promise<string> {
    const schema = z.object({ description: z.string().nullable() });
    return (await this.read(target, 'description', schema)).description ?? '';
  }

  setBody({ project, number }: Target, description: string): Promise<void> {
    const input = { projectPath: project, iid: String(number), description };
    return this.mutate('mergeRequestUpdate', 'MergeRequestUpdateInput', input);
  }

  private async mutate(name: string, inputType: string, input: object): Promise<void> {
    const { outcome } = await this.glab.query(
      `mutation Change($input: ${inputType}!) { outcome: ${name}(input: $input) { errors } }`,
      { input },
      z.object({ outcome: z.object({ errors: z.array(z.string()) }) }),
    );
    if (outcome.errors.length > 0) this.glab.fail(outcome.errors.join(' '));
  }

  private async read<T>(target: Target, fields: string, mergeRequest: z.ZodType<T>): Promise<T> {
    const reply = await this.glab.query(
      `query Read($project: ID!, $iid: String!) { project(fullPath: $project) { mergeRequest(iid: $iid) { ${fields} } } }`,
      { project: target.project, iid: String(target.number) },
      z.object({ project: z.object({ mergeRequest }) }),
    );
    return reply.project.mergeRequest;
  }

  private async reportFrom(
    found: MergeRequest,
    target: Target,
    user: string | undefined,
  ): Promise<HostReport> {
    const { state, approved, approvedBy, reviewers } = found;
    const head = found.diffHeadSha ?? '';
    const requesters = (reviewers?.nodes ?? [])
      .filter((each) => each.mergeRequestInteraction?.reviewState === 'REQUESTED_CHANGES')
      .map(({ username }) => username);
    const page = z.object({ discussions: pageOf(replies.discussion) });
    const discussions = await allPages(found.discussions, async (after) => {
      const fields = replies.discussionsFields(JSON.stringify(after));
      return (await this.read(target, fields, page)).discussions;
    });
    // Where no approval is required, GitLab calls every merge request approved.
    const isApproved = approved && Boolean(approvedBy?.nodes.length);
    return {
      state: state === 'merged' || state === 'closed' ? state : 'open',
      isDraft: found.draft,
      head,
      base: found.targetBranch,
      conflicts: found.conflicts,
      review: requesters.length > 0 ? 'changes-requested' : isApproved ? 'approved' : undefined,
      checks: found.headPipeline ? await this.checksIn(found.headPipeline) : [],
      comments: replies.commentsFrom(discussions, { user, head, requesters }),
    };
  }

  private async checksIn(pipeline: z.infer<typeof replies.pipeline>): Promise<HostCheck[]> {
    const project = pipeline.project?.fullPath ?? '';
    const jobs = await allPages(pipeline.jobs, async (after) => {
      const reply = await this.glab.query(
        `query Jobs($project: ID!, $id: CiPipelineID, $after: String) {
          project(fullPath: $project) { pipeline(id: $id) { ${replies.jobsFields('$after')} } } }`,
        { project, id: pipeline.id, after },
        z.object({ project: z.object({ pipeline: z.object({ jobs: pageOf(replies.job) }) }) }),
      );
      return reply.project.pipeline.jobs;
    });
    return jobs.map((job) => replies.checkFrom(job, `https://${this.glab.hostname}`, project));
  }
}
