import assert from 'node:assert/strict';
import path from 'node:path';
import { journalsOn } from '../../src/engine/adapters/store/journal';
import { projectApi } from '../../src/engine/api/server/project-api';
import { type Clock, minute, shortestSleepMs, sleep } from '../../src/engine/base/clock';
import { Signal } from '../../src/engine/base/signal';
import { replay } from '../../src/engine/model/apply';
import type { TaskEvent } from '../../src/engine/model/events';
import type { CommandOutcome } from '../../src/engine/model/evidence';
import type { Journals } from '../../src/engine/model/ports';
import { stateOf, type TaskState } from '../../src/engine/model/state';
import type { Task } from '../../src/engine/model/task';
import type { ProjectHost } from '../../src/engine/project/host';
import { Project } from '../../src/engine/project/project';
import { replaySchedule } from '../../src/engine/schedules/state/schedule';
import { testSettings } from '../settings';
import { FakeClock } from './clock';
import { fakeCheckStore, FakeDisk } from './disk';
import { FakeFolders, projectFolder } from './folders';
import { FakeRepository } from './repository';
import { type Call, FakeRuntime, type Network } from './runtime';
import { fakeSandbox } from './sandbox';
import { FakeServer } from './server';
import { FakeObjects, fakeTrees, type Hazards } from './trees';

/** The real `Project` over fake ports. Disk, checkpoint, clock and OpenCode's conversations outlive its runners. */
export class World {
  readonly clock = new FakeClock();
  readonly disk = new FakeDisk();
  readonly folders: FakeFolders = new FakeFolders((ms) =>
    sleep(this.clock, ms + this.server.latency()),
  );
  readonly server = new FakeServer(this.clock, this.folders);
  readonly settings = testSettings();
  readonly network: Network = { carry: () => 'delivered', noticeDelays: () => [1] };
  readonly calls: Call[] = [];
  readonly called = new Signal<Call>();
  readonly committed = new Signal<{ task: Task; events: TaskEvent[] }>();
  readonly logged = new Signal<string>();
  readonly reported: unknown[] = [];
  readonly checkStore = fakeCheckStore();
  readonly sandbox = fakeSandbox();
  /** Those that the engine reads for itself, such as its config. */
  readonly files: Record<string, string> = {};
  readonly objects = new FakeObjects();
  readonly repository = new FakeRepository(this.folders, this.objects);
  readonly refs = this.repository.refs;
  /** Whether a rename, a hook or a push fails of itself. */
  fails = () => false;
  checkpoint: unknown;
  /** The runner dies in a later write to a journal, a file or a branch. `share` of a journal's write reaches the disk. */
  doom?: { writesLeft: number; share: number };
  /** The latest runner's. After a crash it can do nothing more. */
  project!: Project;
  private runner?: { runtime: FakeRuntime };
  private ids = 0;

  get isOpen() {
    return this.runner !== undefined;
  }

  /** Has no host, so it cannot open terminals or say how OpenCode is. */
  get api() {
    return projectApi({ project: this.project } as ProjectHost);
  }

  get actions() {
    return this.project.actions;
  }

  task(id: string) {
    return this.project.tasks.get(id);
  }

  /** The task as the disk has it, without its last `omitted` commits. */
  stored(id: string, omitted = 0) {
    const commits = commitsIn(journalsOn(this.disk).tasks, id);
    return commits.length > omitted
      ? replay(commits.slice(0, commits.length - omitted))
      : undefined;
  }

  /** The whole lines of a task's journal. To search them costs far less than to replay them. */
  journalOf(id: string) {
    const bytes = this.disk.read(`tasks/${id}.journal`);
    return bytes.subarray(0, bytes.lastIndexOf('\n') + 1);
  }

  storedSchedule(id: string) {
    const bytes = this.disk.files.get(`schedules/${id}.journal`);
    if (bytes && !replayedSchedules.has(bytes)) {
      const commits = commitsIn(journalsOn(this.disk).schedules, id);
      replayedSchedules.set(bytes, commits.length ? replaySchedule(commits) : undefined);
    }
    return bytes && replayedSchedules.get(bytes);
  }

  crash() {
    this.runner?.runtime.close();
    this.runner = undefined;
    this.server.kill();
  }

  /** With `start` off it only reads the store, and records no restart. */
  open({ start = true } = {}) {
    this.crash();
    const { clock, disk, folders, server } = this;
    const runtime = new FakeRuntime(server, clock, {
      noticeDelays: () => this.network.noticeDelays(),
      carry: (call) => {
        this.calls.push(call);
        this.called.fire(call);
        return this.network.carry(call);
      },
    });
    const runner = (this.runner = { runtime });
    const alive = () => this.runner === runner;
    const requireAlive = () => {
      if (!alive()) throw new Error('The runner has died.');
    };
    /** Returns the doom that has come, once the runner has died of it. */
    const meetDoom = () => {
      requireAlive();
      const { doom } = this;
      if (!doom || doom.writesLeft-- > 0) return undefined;
      this.doom = undefined;
      this.crash();
      return doom;
    };
    const ownClock: Clock = {
      now: () => clock.now(),
      after: (ms, act) => clock.after(ms, () => alive() && act()),
    };
    const hazards: Hazards = {
      beforeChange: () => meetDoom() && requireAlive(),
      fails: () => this.fails(),
      isDiskFull: () => disk.full,
      wait: (ms) => sleep(ownClock, ms),
    };
    const checksRunning = new Set<unknown>();
    const log = (message: string) => alive() && this.logged.fire(message);
    const project = new Project({
      directory: projectFolder,
      clock: ownClock,
      newId: () => String(++this.ids).padStart(12, '0'),
      journals: journalsOn({
        list: (folder) => disk.list(folder),
        read: (file) => disk.read(file),
        remove(file) {
          requireAlive();
          disk.remove(file);
        },
        replace(file, data) {
          requireAlive();
          disk.replace(file, data);
        },
        writeAt: (file, offset, data) => {
          const doom = meetDoom();
          if (!doom) return disk.writeAt(file, offset, data);
          disk.writeAt(file, offset, data.subarray(0, Math.floor(data.length * doom.share)));
          requireAlive();
        },
      }),
      checkpoint: {
        get: () => structuredClone(this.checkpoint),
        set: (value) => (this.checkpoint = JSON.parse(JSON.stringify(value))),
      },
      runtime,
      trees: fakeTrees(folders, this.objects, hazards),
      ...this.repository.ports(hazards),
      bindToCaller: (work) => work,
      storage: {
        usage: () =>
          Promise.resolve({ tasks: 0, snapshots: 0, worktrees: 0, spareWorktrees: 0, unneeded: 0 }),
        removeSpareWorktrees: () => Promise.resolve(),
        prune: () => Promise.resolve(),
      },
      readUsersText: (_directory, name) => this.files[name],
      readFile: (directory, name) => this.files[name] ?? folders.textsIn(directory).get(name),
      unsavedFiles: () => Promise.resolve([...folders.unsaved]),
      listFolder: (_directory, folder) =>
        Object.keys(this.files).flatMap((file) =>
          path.dirname(file) === folder ? path.basename(file) : [],
        ),
      checkStore: this.checkStore,
      attachments: {
        copy: (task, files) =>
          files.map((name) => ({
            name,
            file: `/attachments/${task}/${name}`,
            bytes: 1,
            mime: 'image/png',
          })),
        removeAll() {},
      },
      runUserCommand: (command, { directory, signal }) =>
        new Promise((resolve) => {
          const files = folders.versionOf(directory);
          const outcome = folders.outcomeOf(command, files, checksRunning.size > 0);
          const end = (how: CommandOutcome) => (checksRunning.delete(end), resolve(how));
          checksRunning.add(end);
          folders.commands.push({ command, exit: outcome.exit, files });
          const began = clock.now();
          // As with a real suite, the time limits inside it run out while the machine sleeps.
          const cut = { exit: 1, output: 'A test timed out.', hasSlept: true } as const;
          clock.after(500, () => end(clock.now() - began > shortestSleepMs ? cut : outcome));
          const interrupt = () => end({ exit: 'interrupted', output: '' });
          signal.addEventListener('abort', interrupt);
          if (signal.aborted) interrupt();
        }),
      sandbox: this.sandbox,
      processes: { of: () => [], end: () => Promise.resolve([]) },
      settings: this.settings,
      log: { info: log, warn: log, error: log },
      report: (error) => this.reported.push(error),
    });
    project.tasks.changed.on(({ id, events }) => {
      if (events.length) this.committed.fire({ task: project.tasks.get(id), events });
    });
    this.project = project;
    if (start) project.start();
    return this;
  }

  async until(condition: () => unknown) {
    const met = await this.clock.pass(30 * minute, () => Boolean(condition()));
    assert.ok(met, `Gave up waiting for ${String(condition)}`);
  }

  /** Lets time pass until `work` has ended. */
  async finish<T>(work: Promise<T>) {
    let ended = false;
    const end = () => (ended = true);
    void work.then(end, end);
    await this.until(() => ended);
    return work;
  }

  async start(script: FakeServer['script'], draft = {}) {
    this.server.script = script;
    const { id } = this.actions.create({ goal: 'Fix the cart total.', workIn: 'folder', ...draft });
    await this.finish(this.actions.start(id));
    return id;
  }

  async reach(id: string, state: TaskState) {
    const quiet = () => this.task(id).conversations.every(({ inTurn }) => !inTurn);
    await this.until(() => stateOf(this.task(id)) === state && quiet());
    return this.task(id);
  }
}

/** By a journal's bytes, which each write replaces. The simulation asks after every step. */
const replayedSchedules = new WeakMap<Buffer, ReturnType<typeof replaySchedule> | undefined>();

function commitsIn<Event>(journals: Journals<Event>, id: string) {
  return journals.list().has(id) ? journals.read(id).commits : [];
}
