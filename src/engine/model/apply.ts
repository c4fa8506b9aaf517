import { produce } from 'immer';
import { difference, union, unionBy } from 'lodash-es';
import { minute } from '../base/clock';
import { markOf } from '../results/state/rounds';
import { plannedWorktree } from '../results/state/worktree';
import type { Commit, Creation, TaskEvent } from './events';
import {
  conversationOf,
  isOver,
  isSpending,
  isUnderway,
  principalOf,
  profileFor,
  runningStepOf,
  stepOf,
  usersChecks,
} from './queries';
import { trackSpans } from './spans';
import type { Conversation, RetryCounts, Task } from './task';

/** A working task records something every minute, so in a longer gap no runner was at work. */
const longestWorkingGap = 2 * minute;

export function apply(task: Task, commit: Commit<TaskEvent>): Task {
  return produce(task, (draft) => evolve(draft, commit));
}

export function replay(commits: Commit<TaskEvent>[]): Task {
  const [first] = commits;
  const creation = first?.events[0];
  if (!first || creation?.type !== 'created')
    throw new Error("The task's first record is missing.");
  const task = newTask(creation.task, first.at);
  for (const commit of commits) evolve(task, commit);
  return task;
}

export const noRetries: RetryCounts = { corrections: [], refusals: 0, nudges: 0 };

function newTask(creation: Creation, at: number): Task {
  const { id, directory, setup } = creation;
  return {
    ...creation,
    quotes: creation.quotes ?? [],
    attachments: [...(creation.attachments ?? [])],
    createdAt: at,
    revision: 1,
    phase: { kind: 'prepared' },
    worktrees:
      setup.workIn === 'worktree' ? [plannedWorktree(id, directory, { kind: 'task' })] : [],
    steps: [],
    conversations: [],
    messages: [],
    halts: [],
    requests: [],
    decisions: [],
    denials: [],
    assumptions: [],
    news: [],
    wokenAt: at,
    updateRequested: false,
    calls: {},
    commands: [],
    edits: [],
    checkedAfter: 0,
    alterations: [],
    waivers: [],
    flakes: [],
    controls: [],
    checkEdits: [],
    destroyed: [],
    allowedDeletions: [],
    deletedIgnored: [],
    rounds: [],
    comments: [],
    retryCounts: noRetries,
    budget: setup.budget,
    workedMs: 0,
    elapsed: { ms: 0 },
    spans: [],
    updatedAt: at,
    cleanups: [],
    deleted: false,
  };
}

function evolve(task: Task, { at, events }: Commit<TaskEvent>): void {
  const gap = Math.min(at - task.updatedAt, longestWorkingGap);
  if (gap > 0 && isSpending(task) && events[0]?.type !== 'slept') task.workedMs += gap;
  if (gap < 0) setClockBack(task, 1 - gap);
  task.updatedAt = at;
  for (const event of events) {
    (handlers[event.type] as Handler<TaskEvent>)(task, event, at);
    trackSpans(task, event, at);
  }
}

/** The rules tell what came first by its time, so the past moves with a clock that is set back. */
function setClockBack(task: Task, ms: number): void {
  for (const each of [...task.commands, ...task.edits, ...task.steps])
    if (each.startedAt !== undefined) each.startedAt -= ms;
  const stamped = [
    ...task.steps.flatMap(({ results }) => results),
    ...task.decisions.flatMap((each) =>
      each.status.kind === 'settled' ? [each, each.status] : each,
    ),
    ...task.requests,
    ...task.assumptions,
    ...task.controls,
    ...task.flakes,
    ...(task.briefing ? [task.briefing] : []),
  ];
  for (const each of stamped) each.at -= ms;
  for (const span of task.spans) {
    span.from -= ms;
    if (span.to !== undefined) span.to -= ms;
  }
  task.wokenAt -= ms;
  if (task.elapsed.since !== undefined) task.elapsed.since -= ms;
  if (task.planChangedAt !== undefined) task.planChangedAt -= ms;
}

function leaveStep(task: Task, coordinator: Conversation): void {
  if (coordinator.step === undefined || runningStepOf(task, coordinator)) return;
  const profile = { ...profileFor(task, 'coordinator') };
  Object.assign(coordinator, { step: undefined, profile, readOnly: true });
}

/** The coordinator has more to consider than when it asked for Ready, so it must ask again. */
function dropHeldClaim(task: Task): void {
  delete task.heldClaim;
}

type Handler<E> = (task: Task, event: E, at: number) => void;

const handlers: { [E in TaskEvent as E['type']]: Handler<E> } = {
  created() {},
  'time-passed'() {},
  slept() {},
  'start-cut'({ origin }) {
    if (origin?.kind === 'mcp') origin.starts = false;
  },
  edited(task, { wording }) {
    Object.assign(task, wording);
    task.revision += 1;
  },
  'phase-changed'(task, { phase }, at) {
    const { ms, since = at } = task.elapsed;
    task.phase = phase;
    task.elapsed = isOver(task) ? { ms: ms + at - since } : { ms, since };
    dropHeldClaim(task);
    if (task.queued && !isUnderway(task)) task.queued = undefined;
  },
  'queue-changed'(task, { queued }) {
    task.queued = queued || undefined;
  },

  'charter-set'(task, { charter }) {
    task.charter = charter;
  },
  'worktree-changed'(task, { worktree }) {
    const index = task.worktrees.findIndex(({ id }) => id === worktree.id);
    task.worktrees[index < 0 ? task.worktrees.length : index] = worktree;
  },

  'steps-added'(task, { steps }, at) {
    for (const step of steps) {
      task.steps.push({ ...step, status: 'pending', reminded: false, results: [] });
    }
    dropHeldClaim(task);
    task.planChangedAt = at;
  },
  'step-retired'(task, { key, replacedBy, byUser }, at) {
    const dropped = byUser ? 'skipped' : isOver(task) ? 'unfinished' : undefined;
    Object.assign(stepOf(task, key), { status: 'retired', replacedBy, dropped });
    task.planChangedAt = at;
  },
  'step-rewired'(task, { key, dependsOn, continues }, at) {
    const step = stepOf(task, key);
    step.dependsOn = dependsOn;
    if (continues) step.continues = continues;
    task.planChangedAt = at;
  },
  'step-reopened'(task, { key, followUp }) {
    Object.assign(stepOf(task, key), { status: 'pending', followUp, reminded: false });
  },
  'step-started'(task, { key, conversation, shown, triesGoal }, at) {
    const step = stepOf(task, key);
    Object.assign(step, {
      status: 'running',
      conversation,
      followUp: undefined,
      startedAt: at,
      shown,
      ...(Boolean(triesGoal ?? step.triesGoal) && { triesGoal }),
    });
    // A conversation that goes on in another role takes that role's agent and model.
    const profile = { ...profileFor(task, step.role) };
    Object.assign(conversationOf(task, conversation), {
      step: key,
      profile,
      readOnly: !step.writes,
    });
  },
  'step-reminded'(task, { key }) {
    stepOf(task, key).reminded = true;
  },
  'step-settled'(task, { key, result }, at) {
    const step = stepOf(task, key);
    step.results.push({ ...result, at });
    if (result.late) return;
    const { outcome } = result;
    step.status = outcome === 'completed' || outcome === 'failed' ? outcome : 'blocked';
  },

  'conversation-planned'(task, { conversation }) {
    const unseen = { inTurn: false, finished: false, gone: false };
    task.conversations.push({ ...conversation, ...unseen, replies: {} });
  },
  'conversation-opened'(task, { ref, id }) {
    conversationOf(task, ref).id = id;
  },
  'conversation-finished'(task, { ref }) {
    conversationOf(task, ref).finished = true;
  },
  'conversation-lost'(task, { ref }) {
    Object.assign(conversationOf(task, ref), { gone: true, inTurn: false, wait: undefined });
  },
  'turn-ended'(task, { ref, ending }) {
    const conversation = conversationOf(task, ref);
    if (conversation.kind === 'coordinator' && task.newsInReply) {
      if (ending !== 'answered' && !conversation.finished) task.news.unshift(...task.newsInReply);
      task.newsInReply = undefined;
    }
    Object.assign(conversation, { inTurn: false, finished: false, retry: undefined, ending });
    delete conversation.wait;
  },
  'retry-seen'(task, { ref, retry }) {
    conversationOf(task, ref).retry = retry;
  },
  'wait-changed'(task, { ref, wait, idleMs = 0 }) {
    const wasSpending = isSpending(task);
    Object.assign(conversationOf(task, ref), { wait, retry: undefined });
    if (wasSpending && !isSpending(task)) task.workedMs = Math.max(0, task.workedMs - idleMs);
  },
  'model-replied'(task, { ref, reply: { id, ...reply } }, at) {
    const conversation = conversationOf(task, ref);
    conversation.replies[id] = { ...reply, at, step: principalOf(task, conversation).step };
    conversation.retry = undefined;
    // A reply that broke off can be heard of after the wait for its repeat has begun.
    if (conversation.wait?.stage !== 'held') delete conversation.wait;
  },

  'message-queued'(task, { message }) {
    if (message.isRetry) return void task.messages.push({ ...message, delivery: 'pending' });
    const conversation = conversationOf(task, message.conversation);
    // Even a turn that was about to be ended may make another request, before the message arrives.
    // So may the turn of an earlier message, which is being sent again after a restart.
    const steered =
      conversation.inTurn ||
      task.messages.some(
        (earlier) => earlier.conversation === conversation.ref && earlier.delivery === 'pending',
      );
    if (conversation.kind === 'coordinator' && !conversation.inTurn) leaveStep(task, conversation);
    if (conversation.kind === 'coordinator') dropHeldClaim(task);
    task.messages.push({ ...message, delivery: 'pending' });
    Object.assign(conversation, { inTurn: true, finished: false, steered });
  },
  'message-read'(task, { id }, at) {
    const message = task.messages.findLast((each) => each.id === id);
    if (message) message.readAt = at;
  },
  'attachments-added'(task, { attachments }) {
    task.attachments.push(...attachments);
  },
  'halt-requested'(task, { halt }) {
    task.halts.push({ ...halt, delivery: 'pending', survivors: [] });
  },
  'halt-verified'(task, { id, survivors }) {
    const halt = task.halts.find((each) => each.id === id);
    if (halt) Object.assign(halt, { delivery: 'accepted', survivors });
  },
  'delivery-changed'(task, { id, delivery }) {
    const sent =
      task.messages.findLast((message) => message.id === id) ??
      task.halts.find((halt) => halt.id === id) ??
      task.requests.find(({ request }) => request.id === id)?.status;
    if (sent && 'delivery' in sent) sent.delivery = delivery;
  },

  'request-seen'(task, { conversation, request, strayChanges, answer }, at) {
    const asked = { conversation, request, strayChanges, at };
    task.requests.push(
      answer
        ? {
            ...asked,
            byEngine: true,
            status: { kind: 'answered', answer, delivery: 'pending', at },
          }
        : { ...asked, status: { kind: 'open' } },
    );
  },
  'permission-denied'(task, { denial }) {
    task.denials.push({ ...denial });
  },
  'denials-allowed'(task, { ids }) {
    for (const denial of task.denials) if (ids.includes(denial.id)) denial.isAllowed = true;
  },
  'question-declined'(task, { assumption }) {
    task.assumptions.push({ ...assumption });
  },
  'sandbox-noted'(task, { state }) {
    task.sandbox = state;
  },
  'sandbox-configured'(task, { terms }) {
    task.setup = { ...task.setup, sandbox: terms };
  },
  'writes-allowed'(task, { paths }) {
    const { sandbox } = task.setup;
    task.setup = {
      ...task.setup,
      sandbox: { ...sandbox, granted: union(sandbox?.granted, paths) },
    };
    const outdated = task.commands.filter(({ refusedWrites }) =>
      refusedWrites?.some(({ needs = '' }) => paths.includes(needs)),
    );
    for (const run of outdated) run.isOutdated = true;
    if (outdated.some(({ conversation }) => !conversation))
      Object.assign(task, { checkedAfter: 0, controls: [] });
  },
  'request-closed'(task, { id, status }) {
    const asked = task.requests.find(({ request }) => request.id === id);
    if (asked) asked.status = status;
  },
  'decision-raised'(task, { decision }, at) {
    task.decisions.push({ ...decision, at, status: { kind: 'open' } });
  },
  'decision-closed'(task, { id, status }) {
    const decision = task.decisions.find((each) => each.id === id);
    if (decision) decision.status = status;
  },

  'news-added'(task, { news }) {
    task.news.push(news);
  },
  'news-told'(task, { inReply }, at) {
    if (inReply) task.newsInReply = [...(task.newsInReply ?? []), ...task.news];
    task.news = [];
    task.wokenAt = at;
  },
  'steering-repeated'(task, { ref }) {
    conversationOf(task, ref).steered = false;
  },
  'update-requested'(task) {
    task.updateRequested = true;
  },
  briefed(task, { briefing }, at) {
    task.briefing = { ...briefing, at };
    task.updateRequested = false;
  },
  'call-answered'(task, { call, reply }) {
    task.calls[call] = reply;
  },

  'command-ran'(task, { command }, at) {
    task.commands.push({ ...command, startedAt: Math.min(command.startedAt, at) });
  },
  'files-edited'(task, { edit }, at) {
    task.edits.push({ ...edit, startedAt: Math.min(edit.startedAt, at) });
  },
  'snapshot-taken'(task, { snapshot }) {
    task.snapshot = snapshot;
  },
  'uncommitted-found'(task, { uncommitted }) {
    task.uncommitted = uncommitted;
  },
  'destruction-changed'(task, { destroyed }) {
    task.destroyed = destroyed;
  },
  'deletions-allowed'(task, { files }) {
    task.allowedDeletions = unionBy(files, task.allowedDeletions, 'path');
  },
  'head-moved'(task, { move }) {
    task.headMove = move;
  },
  'ignored-deleted'(task, { paths }) {
    task.deletedIgnored = union(task.deletedIgnored, paths);
  },
  'arrival-changed'(task, { arrival }) {
    task.arrival = arrival;
  },
  undone(task, { changes }) {
    task.undone = changes;
  },
  'processes-seen'(task, { processes }) {
    task.processes = processes;
  },
  'leftovers-ended'(task, { leftovers }) {
    task.processes = undefined;
    task.leftovers = leftovers;
    delete task.startingFiles;
  },
  'profiles-changed'(task, { profiles }) {
    task.setup.profiles = profiles;
  },
  'test-command-found'(task, { command }) {
    task.testCommand = command;
  },
  'baseline-changed'(task, { baseline }) {
    task.baseline = baseline;
  },
  'checks-run'(task, { after }) {
    task.checkedAfter = after;
  },
  'alteration-seen'(task, { path, directory, alteration }) {
    task.alterations = [
      ...task.alterations.filter((each) => each.path !== path || each.directory !== directory),
      ...(alteration ? [alteration] : []),
    ];
  },
  'flake-seen'(task, { flake }) {
    task.flakes.push(flake);
  },
  'control-judged'(task, { control }) {
    task.controls = unionBy([control], task.controls, 'directory');
  },
  'starting-files-made'(task, { startingFiles }) {
    task.startingFiles = startingFiles;
  },
  'claim-held'(task, { claim }) {
    task.heldClaim = claim;
  },
  'failure-waived'(task, { waiver }) {
    task.waivers.push(waiver);
  },
  'checks-changed'(task, { checks, requiredChecks, by }) {
    const before = usersChecks(task);
    task.setup = {
      ...task.setup,
      checks,
      requiredChecks,
      configUnread: by === 'user' ? task.setup.configUnread : undefined,
    };
    const after = usersChecks(task);
    task.checkedAfter = 0;
    if (by === 'user' && task.phase.kind !== 'prepared')
      task.checkEdits.push({
        removed: difference(before, after),
        added: difference(after, before),
      });
  },
  'closing-assessed'(task, { closing }) {
    task.closing = closing;
  },
  'set-up-configured'(task, { worktree }) {
    task.setup.worktree = worktree;
  },
  'review-changed'(task, { review }) {
    task.review = review;
  },
  'size-measured'(task, { size }) {
    task.size = size;
  },
  'comment-changed'(task, { id, comment }) {
    const index = task.comments.findIndex((each) => each.id === id);
    task.comments.splice(
      index < 0 ? task.comments.length : index,
      1,
      ...(comment ? [comment] : []),
    );
  },
  'round-begun'(task, { round }) {
    task.rounds.push({
      ...round,
      after: markOf(task),
      previous: task.closing,
      previousParts: task.controls.map(({ directory, parts }) => ({ directory, parts })),
    });
    Object.assign(task, {
      size: undefined,
      leftovers: undefined,
      recovery: undefined,
      retryCounts: noRetries,
    });
    delete task.landingStatus;
  },
  'update-merged'(task, { conflicts }) {
    const round = task.rounds.at(-1);
    if (round?.kind === 'update') round.conflicts = conflicts;
  },
  'branch-changed'(task, { branch }) {
    task.branch = branch;
  },
  'pull-request-changed'(task, { pullRequest }) {
    task.pullRequest = pullRequest;
  },
  'landing-changed'(task, { landing }) {
    task.landing = landing;
  },
  'landing-status-changed'(task, { status }) {
    task.landingStatus = status;
    if (status?.kind === 'landed' && status.branch && status.onBranch)
      task.landingBranches = [
        ...(task.landingBranches ?? []),
        { name: status.branch, ...status.onBranch },
      ];
  },
  'operation-begun'(task, { operation }) {
    Object.assign(task, { operation, recovery: undefined });
  },
  'operation-ended'(task, { recovery }) {
    Object.assign(task, { operation: undefined, recovery });
  },
  'retries-counted'(task, { retryCounts }) {
    task.retryCounts = retryCounts;
  },
  'budget-extended'(task, { budget }) {
    task.budget = budget;
  },

  'cleanup-begun'(task, { items }, at) {
    task.cleanups.push({ at, items: [...items] });
  },
  'cleanup-advanced'(task, { item }) {
    const items = task.cleanups.at(-1)?.items ?? [];
    const index = items.findIndex(({ conversation }) => conversation === item.conversation);
    if (index >= 0) items[index] = item;
  },
  deleted(task) {
    task.deleted = true;
  },
};

export const eventTypes = Object.keys(handlers);
