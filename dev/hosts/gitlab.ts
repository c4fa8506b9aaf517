import fs from 'node:fs';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { buildSchema } from 'graphql';
import { once } from 'lodash-es';
import { stringify } from 'yaml';
import { installGlab } from '../install/conda.mjs';
import { repository } from '../paths.mjs';
import type { Sandbox } from '../sandbox';
import {
  canWrite,
  Forge,
  isBot,
  type Note,
  type Pull,
  type Reply,
  type Thread,
  user,
} from './forge';

const site = 'https://gitlab.invalid/acme/cart';

/** The variable names a whole schema, to test against in place of the excerpt. */
const schema = once(() => {
  const file =
    process.env.TASKWRIGHT_GITLAB_SCHEMA ?? path.join(repository, 'dev/hosts/gitlab.graphql');
  return buildSchema(fs.readFileSync(file, 'utf8'), { assumeValid: true });
});

/** Gives the sample an origin that looks like GitLab. The real `glab` talks to it on the loopback. */
export async function standInForGitLab(sandbox: Sandbox, glab: string = installGlab()) {
  const forge = new Forge(sandbox, 'gitlab.invalid', glab);
  const { port } = (await forge.listen(0, ({ pathname }, body) =>
    pathname.startsWith('/api/graphql')
      ? forge.answer(schema(), rootOf(forge), body)
      : restReply(forge, decodeURIComponent(pathname), body),
  )) as AddressInfo;
  const config = path.join(sandbox.env.XDG_CONFIG_HOME, 'glab-cli');
  const host = { token: 'made-up', user, api_host: `127.0.0.1:${port}`, api_protocol: 'http' };
  const settings = {
    host: 'gitlab.invalid',
    check_update: false,
    telemetry: false,
    hosts: { 'gitlab.invalid': host },
  };
  fs.mkdirSync(config, { recursive: true });
  fs.writeFileSync(path.join(config, 'config.yml'), stringify(settings), { mode: 0o600 });
  return forge;
}

function restReply(forge: Forge, address: string, request: string): Reply {
  const [, rest] = /^\/api\/v4\/projects\/(?:acme\/cart|1)(.*)$/.exec(address) ?? [];
  const job = forge.jobs.find(({ id }) => rest === `/jobs/${id}/trace`);
  if (job) return { body: job.log };
  if (rest === '') {
    const names = { path: 'cart', path_with_namespace: 'acme/cart', web_url: site };
    const merging = { merge_requests_enabled: true, merge_requests_access_level: 'enabled' };
    return { body: { id: 1, default_branch: 'main', ...names, ...merging } };
  }
  if (rest !== '/merge_requests') return { status: 404, body: { message: '404 Not Found' } };
  if (forge.refusing) return { status: 403, body: { message: 'Resource not accessible' } };
  const { source_branch: branch, target_branch: base, title, description } = JSON.parse(request);
  const pull = forge.create({
    branch,
    base,
    title,
    body: description,
    isDraft: title.startsWith('Draft: '),
  });
  if (!pull) {
    const message = `Another open merge request already exists for this source branch: !${forge.openFor(branch)!.number}`;
    return { status: 409, body: { message: [message] } };
  }
  const made = { id: pull.number, iid: pull.number, title, state: 'opened', source_branch: branch };
  return { status: 201, body: { ...made, web_url: `${site}/-/merge_requests/${pull.number}` } };
}

function rootOf(forge: Forge) {
  const pullOf = (iid: string) => forge.pulls.find(({ number }) => iid === String(number));
  const project = {
    mergeRequest: ({ iid }: { iid: string }) => mergeRequestOf(forge, pullOf(iid)!),
    mergeRequests: ({ iids }: { iids: string[] }) => ({
      nodes: iids.flatMap((iid) => pullOf(iid) ?? []).map((pull) => mergeRequestOf(forge, pull)),
    }),
    pipeline: ({ id }: { id: string }) => pipelineOf(forge, id.split('/').at(-1)!),
    pipelines: ({ ref }: { ref: string }) =>
      forge
        .inOrigin(`rev-list ${ref}`)
        .trim()
        .split('\n')
        .flatMap((commit) => pipelineOf(forge, commit) ?? []),
  };
  return {
    currentUser: { username: user },
    project: ({ fullPath }: { fullPath: string }) => (fullPath === 'acme/cart' ? project : null),
    mergeRequestUpdate({ input }: { input: Record<string, string> }) {
      pullOf(input.iid)!.body = input.description;
      return { errors: [] };
    },
    createNote({ input }: { input: Record<string, string> }) {
      const pull = pullOf(input.noteableId.split('/').at(-1)!)!;
      const thread = pull.threads.find(({ id }) => id === input.discussionId?.split('/').at(-1));
      (thread?.notes ?? pull.remarks).push(forge.note(user, input.body));
      return { errors: [] };
    },
  };
}

function mergeRequestOf(forge: Forge, pull: Pull) {
  const { number, state, threads, reviews, remarks } = pull;
  const head = forge.tipOf(pull.branch);
  const verdicts = [...new Map(reviews.map(({ author, verdict }) => [author, verdict]))];
  const single = [...reviews, ...remarks].filter(({ body }) => body);
  return {
    id: `gid://gitlab/MergeRequest/${number}`,
    iid: String(number),
    state: state === 'open' ? 'opened' : state,
    draft: pull.isDraft,
    description: pull.body,
    diffHeadSha: head,
    targetBranch: pull.base,
    conflicts: () => forge.conflicts(pull),
    approved: true,
    approvedBy: verdicts
      .filter(([, verdict]) => verdict === 'approve')
      .map(([username]) => ({ username })),
    reviewers: verdicts.map(([username, verdict]) => ({
      username,
      mergeRequestInteraction: {
        reviewState: verdict === 'approve' ? 'APPROVED' : 'REQUESTED_CHANGES',
      },
    })),
    headPipeline: pipelineOf(forge, head),
    discussions: [
      ...threads.map((thread) => discussionOf(thread.id, thread.notes, thread)),
      ...single.map((note) => discussionOf(note.id, [note])),
    ],
  };
}

function discussionOf(id: string, notes: Note[], thread?: Thread) {
  const position = thread && {
    filePath: thread.path,
    newLine: thread.line,
    diffRefs: { headSha: thread.head },
  };
  return {
    replyId: `gid://gitlab/Discussion/${id}`,
    resolvable: thread !== undefined,
    resolved: thread?.isResolved ?? false,
    notes: notes.map(({ id: note, author, body }) => ({
      id: `gid://gitlab/Note/${note}`,
      url: `${site}/-/merge_requests/7#note_${note}`,
      body,
      system: false,
      position,
      maxAccessLevelOfAuthor: canWrite(author) ? 'Developer' : 'Reporter',
      author: { username: author, bot: isBot(author) },
    })),
  };
}

const statuses = { running: 'RUNNING', passed: 'SUCCESS', failed: 'FAILED' };

function pipelineOf(forge: Forge, commit: string) {
  const jobs = forge.jobs
    .filter((job) => job.commit === commit)
    .map(({ id, name, status }) => ({
      id: `gid://gitlab/Ci::Build/${id}`,
      name,
      status: statuses[status],
      allowFailure: false,
      kind: 'BUILD',
      webPath: `/acme/cart/-/jobs/${id}`,
    }));
  const id = `gid://gitlab/Ci::Pipeline/${commit}`;
  return jobs.length > 0 ? { id, project: { fullPath: 'acme/cart' }, jobs } : undefined;
}
