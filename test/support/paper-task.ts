import assert from 'node:assert/strict';
import path from 'node:path';
import { fakeSandbox } from '../../dev/fake/sandbox';
import { fakeCheckStore } from '../../dev/fake/disk';
import { finish, plan, report, step } from '../../dev/model/moves';
import { testSettings } from '../../dev/settings';
import type { ToolUse } from '../../src/demo/scripted-model';
import { Refusal } from '../../src/engine/base/errors';
import { Signal } from '../../src/engine/base/signal';
import { checkLine } from '../../src/engine/evidence/checks';
import { evidenceOf } from '../../src/engine/evidence/evidence';
import { replay } from '../../src/engine/model/apply';
import type { TaskEvent } from '../../src/engine/model/events';
import type { Exit } from '../../src/engine/model/evidence';
import type { PlaybookDefinition } from '../../src/engine/model/playbook-definition';
import type { CommandRun, Ports } from '../../src/engine/model/ports';
import { coordinatorOf, openDecisions, stepOf } from '../../src/engine/model/queries';
import type { ToolReply } from '../../src/engine/model/runtime';
import { stateOf } from '../../src/engine/model/state';
import type { Task } from '../../src/engine/model/task';
import { playbookIn, withPlaybook } from '../../src/engine/playbooks';
import { CheckRunner } from '../../src/engine/tasks/loop/check-runner';
import { Checker } from '../../src/engine/tasks/loop/checker';
import type { LiveWork } from '../../src/engine/tasks/loop/live';
import { Recorder } from '../../src/engine/tasks/loop/recorder';
import { Slots } from '../../src/engine/tasks/loop/slots';
import type { TaskStore } from '../../src/engine/tasks/loop/store';
import { settleDecision } from '../../src/engine/tasks/rules/answers';
import { planChecks, type ProjectFacts } from '../../src/engine/tasks/rules/check-controls';
import { start } from '../../src/engine/tasks/rules/controls';
import { advance } from '../../src/engine/tasks/rules/dispatch';
import { resolveDraft } from '../../src/engine/tasks/rules/drafts';
import { reconcile } from '../../src/engine/tasks/rules/effects';
import { answerCall, needsChecks } from '../../src/engine/tasks/rules/tools/call';
import { decide, type Rule } from '../../src/engine/tasks/rules/transaction';
import { PaperFolders } from './paper-folders';
import { optionLabelled, readingOf } from './tasks';

type Files = Record<string, string>;
export type Outcome = {
  exit?: Exit;
  output?: string;
  writes?: Files;
  folder?: string;
  meanwhile?: () => unknown;
};

const directory = path.resolve('/project');

/**
 * One started task with the real rules, recorder and verifier, over a folder held in memory.
 * The test plays every model. `who` is "coordinator" or a step's key.
 */
export class PaperTask {
  task: Task;
  now = 1;
  files: Files = { 'a.js': 'broken' };
  trusted = true;
  readonly warnings: string[] = [];
  /** What happens when the engine runs one of the user's checks, and those that it has run. */
  required: Outcome | ((command: string) => Outcome) = {};
  readonly ranByEngine: string[] = [];
  /** Those that it has run in a worktree apart. While `required` answers for one, `files` are that worktree's. */
  readonly ranApart: string[] = [];
  /** Whether the verifier that the engine starts passes by itself. */
  passesGoal = true;
  readonly checking = new AbortController();
  readonly recorder: Recorder;
  private readonly checker: Checker;
  private ids = 0;
  private readonly newId = () => `id${++this.ids}`;

  private readonly folders = new PaperFolders(directory, () => this.files);
  readonly trees = this.folders.trees;

  constructor(draft = {}, facts: ProjectFacts = {}, definition?: PlaybookDefinition) {
    const settings = { ...testSettings(), trusted: () => this.trusted };
    const task = {
      ...resolveDraft(
        { goal: 'Fix it.', ...draft },
        {
          defaults: settings.defaults(),
          usesWorktrees: false,
          findPlaybook: (playbook) => playbookIn({ playbook, definition }),
        },
      ),
      id: 'task',
      directory,
    };
    this.task = replay([{ at: this.now, events: [{ type: 'created', task }] }]);
    const ports = {
      settings,
      trees: this.trees,
      clock: { now: () => ++this.now, after: () => () => {} },
      newId: this.newId,
      log: { warn: (message: string) => this.warnings.push(message) },
      directory,
      worktrees: this.folders.worktrees,
      checkout: {
        uncommitted: () => Promise.resolve(undefined),
        stashes: () => Promise.resolve([]),
      },
      runtime: { offer: (folder: string) => folder },
      readUsersText: (_directory: string, name: string) => this.files[name],
      readFile: (_directory: string, name: string) => this.files[name],
      checkStore: fakeCheckStore(),
      sandbox: fakeSandbox(),
      runUserCommand: (command: string, run: CommandRun) => this.runCheck(command, run.directory),
    } as unknown as Ports;
    const store = {
      get: () => this.task,
      find: () => this.task,
      live: () => [],
      until: () => Promise.resolve(),
      remark() {},
      changed: new Signal(),
      commit: (_id: string, rule: Rule) => this.commit(rule),
      emit: (_id: string, ...events: TaskEvent[]) => events.forEach((event) => this.emit(event)),
    } as unknown as TaskStore;
    const unwatched: Pick<LiveWork, 'duringCheck'> = { duringCheck: (_, run) => run(() => {}) };
    const slots = new Slots(ports, store);
    this.recorder = new Recorder(ports, store, slots);
    const { recorder } = this;
    const runner = new CheckRunner(ports, store, { recorder, slots, live: unwatched as LiveWork });
    const results = {
      noteOmissions: () => Promise.resolve(),
      makeForTrial: this.folders.makeForTrial,
    };
    this.checker = new Checker(ports, store, { recorder, runner, results });
    this.commit((tx) => planChecks(tx, facts));
    this.commit(start);
  }

  get state() {
    return stateOf(this.task);
  }
  get checks() {
    return this.task.closing?.checks.map(checkLine);
  }
  get changed() {
    return evidenceOf(this.task).changes.map((change) => change.path);
  }

  commit<Result>(rule: Rule<Result>) {
    const { task, result } = decide(withPlaybook(this.task), rule, {
      now: ++this.now,
      newId: this.newId,
    });
    this.task = task;
    return result;
  }

  emit(event: TaskEvent) {
    this.commit((tx) => tx.emit(event));
  }

  advance() {
    for (const { id, delivery } of this.task.messages) {
      if (delivery === 'pending') this.emit({ type: 'delivery-changed', id, delivery: 'accepted' });
    }
    this.commit((tx) =>
      advance(tx, {
        mostWorkers: 4,
        otherWorkers: [],
        isQueued: false,
        worktreeFolder: (id) => path.resolve('/worktrees', id),
      }),
    );
  }

  /** Advances, and carries out what the engine does about checks unasked. */
  async settle(): Promise<void> {
    this.advance();
    for (const { kind, id } of reconcile(withPlaybook(this.task))) {
      const { signal } = this.checking;
      if (signal.aborted) return;
      if (kind === 'check') await this.checker.checkAhead(this.task.id, signal);
      if (kind === 'verify') await this.checker.check(this.task.id, id, signal);
    }
    this.advance();
    const verifier = this.task.steps.find(
      ({ byEngine, status }) => byEngine && status === 'running',
    );
    if (!verifier || !this.passesGoal) return;
    if (coordinatorOf(this.task)?.inTurn) this.endTurn('coordinator');
    await this.call(verifier.key, report());
    this.endTurn(verifier.key);
    await this.settle();
  }

  place(who: string) {
    const ref =
      who === 'coordinator' ? coordinatorOf(this.task)?.ref : stepOf(this.task, who).conversation;
    assert.ok(ref, `${who} has not started`);
    return { task: this.task.id, ref };
  }

  heard(who: string) {
    const { ref } = this.place(who);
    return this.task.messages.filter((each) => each.conversation === ref).map(({ text }) => text);
  }

  endTurn(who: string) {
    this.emit({ type: 'turn-ended', ref: this.place(who).ref, ending: 'answered' });
    this.advance();
  }

  async call(who: string, { tool, args }: ToolUse): Promise<ToolReply> {
    const call = { id: this.newId(), conversation: this.place(who).ref, tool, args };
    try {
      if (needsChecks(withPlaybook(this.task), call)) await this.checker.checkFor(this.place(who));
      const folderState = await this.recorder
        .folderState(this.task, directory, 5)
        .catch(() => ({ snapshot: '', differences: {}, running: [], unrecorded: [] }));
      const reply = this.commit((tx) => answerCall(tx, call, folderState));
      if (!reply) await this.checker.check(this.task.id, call.id, this.checking.signal);
      await this.settle();
      return reply ?? this.task.calls[call.id] ?? { ok: false, text: 'No reply yet.' };
    } catch (error) {
      if (error instanceof Refusal) return { ok: false, text: error.message };
      throw error;
    }
  }

  async run(who: string, command: string, outcome: Outcome = {}) {
    const folder = path.resolve(directory, outcome.folder ?? '.');
    const action = { kind: 'command', call: this.newId(), command, folder } as const;
    await this.recorder.started(this.place(who), action);
    await this.recorder.ended(this.place(who), { ...action, ...(await this.happen(outcome)) });
  }

  /** Returns what ends the edit. OpenCode does not announce the end of one that fails. */
  async beginEdit(who: string, file: string) {
    const action = {
      kind: 'edit' as const,
      call: this.newId(),
      paths: [path.join(directory, file)],
    };
    await this.recorder.started(this.place(who), action);
    return (content: string) => {
      this.files[file] = content;
      return this.recorder.ended(this.place(who), action);
    };
  }

  userSaves(file: string) {
    this.files[file] = `${this.files[file] ?? ''}\nsaved ${this.newId()}`;
    this.recorder.othersWrote(path.join(directory, file));
  }

  /** Plans a step that edits a file, runs commands and reports. Returns the plan's reply. */
  async work({ file = 'a.js', runs = {}, says = {}, spec = {} } = {}) {
    const key = `s${this.task.steps.length + 1}`;
    const reply = await this.call('coordinator', plan(step(key, spec)));
    if (!reply.ok) return reply;
    if (stepOf(this.task, key).writes) await (await this.beginEdit(key, file))(key);
    for (const [command, outcome] of Object.entries(runs)) await this.run(key, command, outcome);
    const reported = await this.call(key, report(says));
    assert.ok(reported.ok, reported.text);
    this.endTurn(key);
    return reply;
  }

  finish(more = {}) {
    return this.call('coordinator', finish(more));
  }

  choose(label: string, { note = '' } = {}) {
    const id = openDecisions(this.task)[0]?.id ?? '';
    // A user is slower than the end of the turn that asked.
    const { ref = '', inTurn, finished } = coordinatorOf(this.task) ?? {};
    if (inTurn && finished) this.emit({ type: 'turn-ended', ref, ending: 'answered' });
    const decision = this.task.decisions.find((each) => each.id === id);
    this.commit((tx) => settleDecision(tx, id, optionLabelled(decision, label), note));
    this.advance();
  }

  private async happen({
    exit = 0,
    output = `It ended with ${exit}.`,
    writes,
    meanwhile,
  }: Outcome) {
    Object.assign(this.files, writes);
    await meanwhile?.();
    return { exit, output, ...readingOf(output) };
  }

  private async runCheck(command: string, folder: string) {
    const outcome = () =>
      typeof this.required === 'function' ? this.required(command) : this.required;
    if (folder === directory) return (this.ranByEngine.push(command), this.happen(outcome()));
    const own = this.files;
    this.ranApart.push(command);
    this.files = this.folders.filesIn(folder);
    const { exit, output } = outcome();
    this.files = own;
    return this.happen({ exit, output });
  }
}

export function assertRefused(reply: ToolReply, why: RegExp) {
  assert.match(reply.text, why);
  assert.equal(reply.ok, false);
}
