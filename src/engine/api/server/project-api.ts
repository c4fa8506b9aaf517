import { Refusal } from '../../base/errors';
import { shorten } from '../../base/prose';
import type { Change } from '../../model/evidence';
import type { Ports } from '../../model/ports';
import { addressOf } from '../../model/queries';
import type { Address, TranscriptEntry } from '../../model/runtime';
import type { Conversation, Task } from '../../model/task';
import { withPlaybook } from '../../playbooks';
import type { ProjectHost } from '../../project/project';
import { outputMarkdown } from '../../reports/checks';
import { overviewOf } from '../../reports/overview';
import { reportOf } from '../../reports/report';
import { conversationTitle, transcriptMarkdown, transcriptOf } from '../../reports/transcript';
import { changesOf, sinceReview, worktreeMeant } from '../../results/effects/changes';
import { summarizeSchedule } from '../../schedules/state/schedule';
import { checkChoicesOf, rememberChecks } from '../../tasks/loop/project-checks';
import { summarize } from '../../tasks/rules/summaries';
import type {
  OnProject,
  OnResult,
  OnSchedule,
  OnTask,
  OpenCodeFacts,
  ProjectApi,
  ResultOf,
  UserAction,
} from '../project';
import type { MarkdownDocument, Scope } from '../views';
import { listingOf, scheduleRow, subscribe } from './listing';
import { scheduleViewOf, taskRowOf, taskViewOf } from './views';

export function projectApi(host: ProjectHost): ProjectApi {
  const { tasks, schedules, actions, results, ports } = host.project;
  const read = <T>(work: () => T | Promise<T>): Promise<T> => Promise.resolve().then(work);
  const facts: { [Topic in keyof OpenCodeFacts]: () => Promise<OpenCodeFacts[Topic]> } = {
    catalog: () => ports.runtime.catalog(),
    followable: () => ports.runtime.followable(),
    depth: () => host.readDepth(),
  };

  return {
    list: () => read(() => listingOf(host)),
    task: (id) =>
      read(() => {
        const task = tasks.get(id);
        return taskViewOf(task, taskRowOf(tasks.shown(summarize(task))));
      }),
    overview: (id, selected) => read(() => overviewOf(withPlaybook(tasks.get(id)), selected)),
    document: (id, conversation) => read(() => documentOf(host, tasks.get(id), conversation)),
    transcript: (id, ref, latest) =>
      read(async () => {
        const { conversation, entries } = await entriesOf(host, tasks.get(id), ref, latest);
        return transcriptOf(tasks.get(id), conversation, entries);
      }),
    goalsWith: (text) => host.project.goals.idsWith(text),
    output: (id, run) => read(() => outputOf(tasks.get(id), run)),
    changes: (id, scope) => read(() => changesIn(ports, tasks.get(id), scope)),
    patch: (id, scope) =>
      read(async () => {
        const changes = await changesIn(ports, tasks.get(id), scope);
        const { bytes, omitted } = await ports.snapshots.patch(changes, ports.directory);
        return { base64: bytes.toString('base64'), omitted };
      }),
    file: (version) => read(async () => (await ports.snapshots.read(version)).toString('base64')),
    previewStart: (id) => read(() => actions.previewStart(id)),
    storage: () => read(() => ports.storage.usage()),
    usage: () => read(() => host.project.usage.report()),
    previewApply: (id, worktree) => results.use(id, ({ applier }) => applier.preview(id, worktree)),
    previewCommit: (id, request = {}) =>
      results.use(id, ({ branchMaker }) => branchMaker.preview(id, request)),
    previewPullRequest: (id) =>
      results.use(id, ({ branchMaker }) => branchMaker.previewPullRequest(id)),
    previewUndo: (id) => results.use(id, ({ undo }) => undo.preview(id)),
    schedule: (id) =>
      read(() => {
        const schedule = schedules.get(id);
        return scheduleViewOf(schedule, scheduleRow(host, summarizeSchedule(schedule)));
      }),
    canUseWorktrees: () => read(() => ports.worktrees.hasGit()),
    checkChoices: () => read(() => checkChoicesOf(ports)),
    openCode: (topic) => read(facts[topic]),
    act: (action) => read(() => act(host, action) as Promise<ResultOf<typeof action>>),
    subscribe: (listener) => subscribe(host, listener),
    close: () => host.close(),
  };
}

async function act(host: ProjectHost, action: UserAction): Promise<unknown> {
  if ('task' in action) return actOnTask(host, action);
  if ('schedule' in action) return actOnSchedule(host, action);
  return actOnProject(host, action);
}

function actOnTask(host: ProjectHost, action: OnTask): Promise<unknown> {
  const { actions, tasks, ports } = host.project;
  const id = action.task;
  switch (action.kind) {
    case 'start':
      return actions.start(id, 'agent' in action ? { agent: action.agent } : {});
    case 'pause':
      return actions.pause(id);
    case 'resume':
      return actions.resume(id);
    case 'stop':
      return actions.stop(id);
    case 'retry-halt':
      return actions.retryHalt(id);
    case 'request-update':
      return actions.requestUpdate(id);
    case 'check-status':
      return actions.checkStatus(id);
    case 'resend':
      return actions.refreshAndResend(id);
    case 'skip-baseline':
      return actions.skipBaseline(id);
    case 'correct-check':
      return actions.correctCheck(id, action.from, action.to);
    case 'message':
      return actions.sendMessage(id, action.text, action);
    case 'retry-step':
      return actions.retryStep(id, action.step, action.note);
    case 'skip-step':
      return actions.skipStep(id, action.step);
    case 'edit':
      return actions.edit(id, action.draft, action.revision);
    case 'answer':
      return actions.answer(id, action.ask, action.answer);
    case 'decide':
      return actions.decide(id, action.ask, action.option, action.note);
    case 'undo':
    case 'redo':
      return host.project.results.useAlone(id, ({ undo }) => undo.undo(id, action.kind));
    case 'delete':
      return actions.cleaner.delete(id, action.withConversations);
    case 'clean-up':
      // A deleted task is listed only until its clean-up is done.
      return tasks.get(id).deleted ? actions.cleaner.delete(id, true) : actions.cleaner.cleanUp(id);
    case 'open-terminal': {
      const task = tasks.get(id);
      const { address } = begun(task, action.conversation);
      return host.openTerminal(address.id, [address.directory, task.directory, ports.directory]);
    }
    default:
      return actOnResult(host, action);
  }
}

async function actOnResult(
  { project: { results } }: ProjectHost,
  action: OnResult & { task: string },
): Promise<unknown> {
  const id = action.task;
  switch (action.kind) {
    case 'mark-reviewed':
      return results.markReviewed(id);
    case 'comment':
      return results.comment(id, action.comment);
    case 'delete-comment':
      return results.deleteComment(id, action.comment);
    case 'revise':
      return results.revise(id, action.note, action.worktree);
    case 'update':
      return results.update(id, action.worktree);
    case 'apply':
      return results.useAlone(id, ({ applier }) => applier.apply(id, action.worktree));
    case 'discard':
      return results.discard(id, action.worktree);
    case 'merge-by-hand':
      return results.useAlone(id, ({ applier }) => applier.beginByHand(id, action.worktree));
    case 'take-side':
      return results.useAlone(id, ({ applier }) => applier.takeSide(id, action.path, action.side));
    case 'finish-merge':
      return results.useAlone(id, ({ applier }) => applier.finishByHand(id));
    case 'cancel-merge':
      return results.useAlone(id, ({ applier }) => applier.cancelByHand(id));
    case 'commit':
      return results.use(id, ({ branchMaker }) => branchMaker.commit(id, action));
    case 'check-branch':
      return results.use(id, ({ branchMaker }) => branchMaker.check(id));
    case 'pull-request':
      return results.use(id, ({ branchMaker }) => branchMaker.openPullRequest(id, action));
    default:
      return refuseUnknown(action);
  }
}

async function actOnSchedule(host: ProjectHost, action: OnSchedule): Promise<unknown> {
  const { scheduleActions: actions } = host.project;
  const id = action.schedule;
  switch (action.kind) {
    case 'start':
      return actions.start(id);
    case 'pause':
      return actions.pause(id);
    case 'stop':
      return actions.stop(id);
    case 'run-now':
      return actions.runNow(id);
    case 'check-run':
      return actions.checkRun(id);
    case 'end-run':
      return actions.endRun(id);
    case 'delete':
      return actions.delete(id).then(() => []);
    case 'edit':
      return actions.edit(id, action.draft, {
        revision: action.revision,
        catalog: host.catalogIfRunning,
      });
    default:
      return refuseUnknown(action);
  }
}

async function actOnProject(host: ProjectHost, action: OnProject): Promise<unknown> {
  const { project, catalogIfRunning: catalog } = host;
  switch (action.kind) {
    case 'create-task': {
      const { draft, id, follows } = action;
      const origin = follows && ({ kind: 'follow-up', ...follows } as const);
      return project.actions.create(draft, { id, origin, catalog }).id;
    }
    case 'create-tasks':
      return project.actions
        .createFromList(action.draft, { id: action.id, catalog })
        .map(({ id }) => id);
    case 'create-schedule':
      return project.scheduleActions.create(action.draft, { id: action.id, catalog }).id;
    case 'remember-checks':
      return rememberChecks(project.ports, action.checks);
    case 'run-checks':
      return project.checkRun.run(action.checks);
    case 'cancel-checks':
      return project.checkRun.cancel();
    case 'lift-limit':
      return project.usage.lift();
    case 'clean-up-storage':
      return project.engine.pruner.prune();
    case 'note-save':
      return project.userWrote(action.file);
    case 'save-depth':
      return host.saveDepth(action.typed);
    case 'refresh-opencode':
      return project.ports.runtime.refresh();
    case 'sign-in':
      return host.signInTerminal();
    case 'close-terminal':
      return host.closeTerminal(action.id);
    default:
      return refuseUnknown(action);
  }
}

function refuseUnknown(action: never): never {
  throw new Refusal('invalid', `There is no action "${(action as UserAction).kind}".`);
}

async function documentOf(
  host: ProjectHost,
  task: Task,
  ref: string | undefined,
): Promise<MarkdownDocument> {
  if (ref === undefined) {
    const subject = withPlaybook(task);
    return {
      title: `Report: ${task.title}`,
      markdown: reportOf(subject),
      linked: reportOf(subject, { linked: true }),
    };
  }
  const { conversation, entries } = await entriesOf(host, task, ref);
  const title = conversationTitle(task, conversation);
  return { title, markdown: transcriptMarkdown(title, entries) };
}

async function entriesOf(
  { project: { ports, live } }: ProjectHost,
  task: Task,
  ref: string,
  latest?: number,
): Promise<{ conversation: Conversation; entries: TranscriptEntry[] }> {
  const { conversation, address } = begun(task, ref);
  if (conversation.gone)
    throw new Refusal('not-found', 'OpenCode does not have this conversation.');
  const entries = (await ports.runtime.transcript(address, latest)).map((entry) =>
    entry.kind === 'tool' && entry.status === 'running' && !entry.output
      ? { ...entry, output: live.outputOf({ task: task.id, ref }, entry.call) }
      : entry,
  );
  return { conversation, entries };
}

function outputOf({ commands }: Task, index: number): MarkdownDocument {
  const run = commands[index];
  if (!run) throw new Refusal('not-found', 'This task has no such command.');
  return { title: `Output: ${shorten(run.command, 40)}`, markdown: outputMarkdown(run) };
}

function begun(task: Task, ref: string): { conversation: Conversation; address: Address } {
  const conversation = task.conversations.find((each) => each.ref === ref);
  const address = conversation && addressOf(conversation);
  if (!address) throw new Refusal('not-found', 'That conversation has not begun yet.');
  return { conversation, address };
}

async function changesIn(ports: Ports, task: Task, scope: Scope = {}): Promise<Change[]> {
  const worktree = worktreeMeant(task, scope.worktree);
  const changes = await changesOf(ports, task, worktree);
  return scope.sinceReview ? sinceReview(task, worktree, changes) : changes;
}
