import { AsyncLocalStorage } from 'node:async_hooks';
import type { Socket } from 'node:net';
import path from 'node:path';
import { isEqual, omit } from 'lodash-es';
import pLimit from 'p-limit';
import { KeepAwake } from '../adapters/desktop/keep-awake';
import { appendToLog } from '../adapters/store/log';
import { systemClock } from '../adapters/system-clock';
import { logFile, storeFolder } from '../api/client';
import type { ProjectApi } from '../api/project';
import type { Preferences, RunnerEvent, RunnerStatus } from '../api/runner';
import { onAnnouncement } from '../api/server/announcements';
import { projectApi } from '../api/server/project-api';
import { type Clock, second, sleep } from '../base/clock';
import { failureOf, messageOf, Refusal } from '../base/errors';
import type { Cancel } from '../base/signal';
import type { Log } from '../model/ports';
import { folderOfBuild, isInstalled, isNewer, launchRunner } from './builds';
import { rowOf } from './calls';
import type { Claim } from './claim';
import { ClientLink, type Host } from './client-link';
import { type Circumstances, type Ending, Lifetime } from './lifetime';
import { LocalProject } from './local-project';
import { Notifier } from './notifier';
import { KeptPreferences } from './preferences';
import {
  type Call,
  type CallName,
  type Hello,
  type Launch,
  outsiderOf,
  protocolVersion,
} from './protocol';
import type { Build } from './store-files';

const mostIdleBytes = 75e6;
/** For a call that this runner leaves to the next. */
const never = new Promise<never>(() => {});

/** Hosts one folder's engine for any number of clients, for as long as there is a reason to. */
export class Runner implements Host {
  readonly token: string;
  readonly api: ProjectApi;
  readonly log: Log;
  private readonly local: LocalProject;
  private readonly preferences: KeptPreferences;
  private readonly notifier: Notifier;
  private readonly lifetime: Lifetime;
  private readonly keepAwake: KeepAwake;
  private readonly moveRetries = new Map<string | undefined, Cancel>();
  private readonly links = new Set<ClientLink>();
  private readonly startedAt = Date.now();
  private readonly inTurn = pLimit(1);
  private readonly caller = new AsyncLocalStorage<{ env?: NodeJS.ProcessEnv }>();
  /** Problems that no client was there to hear of. */
  private untold: RunnerEvent[] = [];
  private env: NodeJS.ProcessEnv;
  private calls = 0;
  private hasServed = false;
  private successor?: Build;
  private ending?: Ending | 'stopped';
  private reviewDue = false;

  constructor(
    private readonly launch: Launch,
    private readonly claim: Claim,
    private readonly exit: () => void,
  ) {
    const { directory, home, env } = launch;
    const root = storeFolder(home, directory);
    const write = (level: keyof Log) => (message: string) => {
      appendToLog(path.join(root, logFile), level, message);
      for (const link of this.clients('window')) link.tell({ kind: 'log', level, message });
    };
    const log = (this.log = { info: write('info'), warn: write('warn'), error: write('error') });
    const report = (error: unknown): void => this.report(error);
    // It has no timer of its own while it waits for a schedule, and looks about whenever the engine wakes.
    const clock: Clock = {
      ...systemClock,
      after: (ms, action) =>
        systemClock.after(ms, () => {
          action();
          this.reviewSoon();
        }),
    };
    this.env = env;
    this.token = claim.record.token;
    const preferences = (this.preferences = new KeptPreferences(root, directory, report));
    preferences.take(launch.preferences);
    const around = { directory, root, preferences, log, report };
    this.notifier = new Notifier({ ...around, env: () => this.env });
    this.keepAwake = new KeepAwake(() => this.env, log);
    this.lifetime = new Lifetime(
      systemClock,
      () => this.circumstances(),
      (reason) => void this.end(reason),
    );
    this.local = new LocalProject({
      folder: directory,
      dist: folderOfBuild(home, claim.record.build),
      settings: preferences.settings,
      guard: () => claim.guard(),
      callersEnv: () => this.caller.getStore()?.env,
      unsavedFiles: () => this.unsavedFiles(),
      home,
      env,
      clock,
      log,
      report,
    });
    this.api = projectApi(this.local);
  }

  /** A window attaches by itself when it sees a runner start, which takes it a moment. */
  private async unsavedFiles(): Promise<string[]> {
    const left = this.startedAt + second - Date.now();
    if (left > 0) await sleep(systemClock, left);
    return (await Promise.all(this.clients('window').map((link) => link.unsavedFiles()))).flat();
  }

  async open(): Promise<void> {
    const { project } = this.local;
    this.log.info(`Runner ${this.status().version} started, as process ${process.pid}.`);
    await this.moveIn(this.launch.formerStorage);
    onAnnouncement(project, (news) =>
      this.notifier.announce(
        news,
        this.clients('window').some((link) => link.isListening),
      ),
    );
    for (const store of [project.tasks, project.schedules])
      store.changed.on(() => this.reviewSoon());
    this.local.openCodeStatusChanged.on(() => {
      this.hasServed = true;
      this.reviewSoon();
    });
    project.start();
    this.claim.onClient((socket) => this.serve(socket));
    this.reviewSoon();
  }

  async admit(hello: Hello): Promise<void> {
    const { build } = this.claim.record;
    if (hello.protocol < protocolVersion)
      throw new Refusal(
        'incompatible',
        `This Taskwright (${hello.build.version}) is too old for the version that runs this folder's tasks (${build.version}). Update it. Nothing was changed.`,
      );
    if (hello.kind !== 'agent' && isNewer(hello.build, this.successor ?? build))
      this.successor = hello.build;
    if (this.successor && !this.isWorking) void this.end('outdated');
    if (this.ending) return never;
    if (hello.protocol > protocolVersion)
      throw new Refusal(
        'incompatible',
        `An earlier Taskwright (${build.version}) is still working in this folder, and will exit once it is idle. Wait, or stop its runner.`,
      );
    if (outsiderOf(hello)) return;
    this.prefer(hello.preferences);
    await this.moveIn(hello.formerStorage);
  }

  admitted(link: ClientLink): void {
    this.hasServed = true;
    if (!link.isUser || !link.isListening) return;
    for (const event of this.untold.splice(0)) link.tell(event);
    const announcements = link.client?.kind === 'window' ? this.notifier.takeMissed() : [];
    if (announcements.length > 0) link.tell({ kind: 'missed', announcements });
    this.reviewSoon();
  }

  async call(call: Call, hello: Hello): Promise<unknown> {
    const { env } = hello;
    if (this.ending && this.ending !== 'stopped') return never;
    const takesEnv = rowOf(call).beginsWork && !this.isWorking && !isSameEnvironment(env, this.env);
    return this.counted(async () => {
      if (takesEnv && (await this.local.useEnvironment(env))) this.env = env;
      const api = this.api as Record<CallName, (...args: unknown[]) => unknown>;
      // Only the user may choose a program that the runner starts outside the sandbox.
      const caller: { env?: NodeJS.ProcessEnv } = outsiderOf(hello) ? {} : { env };
      try {
        return await this.caller.run(caller, () => api[call.name](...call.args));
      } finally {
        // Work that a call sets off inherits its context, and must not go on acting as that client.
        caller.env = undefined;
      }
    });
  }

  prefer(preferences: Preferences): void {
    const { settings } = this.preferences;
    const wasTrusted = settings.trusted();
    const pathBefore = this.preferences.orDefault('opencode.path');
    this.preferences.take(preferences);
    this.local.project.usage.review();
    // What was found at the old path, or was not, says nothing about the new one.
    if (this.preferences.orDefault('opencode.path') !== pathBefore)
      this.local.openCode.useOtherProgram().catch((error: unknown) => this.report(error));
    if (wasTrusted && !settings.trusted())
      this.local.withdrawTrust().catch((error: unknown) => this.report(error));
    this.reviewSoon();
  }

  /** Node gives back what starting took only after a while. */
  private get holdsTooMuch(): boolean {
    return process.uptime() > 120 && process.memoryUsage.rss() > mostIdleBytes;
  }

  status(): RunnerStatus {
    return {
      pid: process.pid,
      version: this.claim.record.build.version,
      startedAt: this.startedAt,
      memoryBytes: process.memoryUsage.rss(),
      windows: this.clients('window').length,
      terminals: this.clients('terminal').length,
      working: this.isWorking,
      activeSchedules: this.local.project.activeSchedules,
      followedPullRequests: this.local.project.followedPullRequests,
      openCode: this.local.openCodeStatus.kind,
      successor: this.successor?.version,
    };
  }

  stop(): void {
    void this.end('stopped');
  }

  private get isWorking(): boolean {
    return this.calls > 0 || this.local.isInUse;
  }

  private clients(kind?: Hello['kind']): ClientLink[] {
    return [...this.links].filter(({ client }) => client && (kind ?? client.kind) === client.kind);
  }

  private serve(socket: Socket): void {
    const link = new ClientLink(socket, this);
    this.links.add(link);
    socket.once('close', () => {
      this.links.delete(link);
      this.reviewSoon();
    });
  }

  /** While release 0.1.0 holds an editor's storage, the user is told once and the move is tried again. */
  private async moveIn(storage: string | undefined): Promise<void> {
    const outcome = await this.counted(() => this.inTurn(() => this.local.moveIn(storage)));
    if (outcome === 'over') return;
    const cancelRetry = this.moveRetries.get(storage);
    if (cancelRetry) cancelRetry();
    else
      this.report(
        new Refusal(
          'conflict',
          "Taskwright 0.1.0 is still using this folder's earlier tasks, so they are not shown yet. Close or reload its windows. The tasks appear once its OpenCode server has stopped, which takes two minutes by default.",
        ),
      );
    const retry = (): void => void (this.ending ?? this.moveIn(storage));
    this.moveRetries.set(storage, systemClock.after(2 * second, retry));
  }

  /** A call goes on when its client has left, and the runner stays for it. */
  private async counted<T>(work: () => Promise<T>): Promise<T> {
    this.calls += 1;
    try {
      return await work();
    } finally {
      this.calls -= 1;
      this.reviewSoon();
    }
  }

  private report(error: unknown): void {
    this.log.error(messageOf(error));
    const event: RunnerEvent = { kind: 'problem', failure: failureOf(error) };
    const listeners = this.clients().filter(({ isUser }) => isUser);
    for (const link of listeners) link.tell(event);
    if (listeners.length === 0)
      this.untold = [...this.untold.filter((each) => !isEqual(each, event)).slice(-4), event];
  }

  private reviewSoon(): void {
    if (this.reviewDue) return;
    this.reviewDue = true;
    setImmediate(() => {
      this.reviewDue = false;
      if (this.ending) return;
      this.lifetime.review();
      this.keepAwake.set(
        this.local.project.needsMachine && this.preferences.orDefault('keepAwake'),
      );
    });
  }

  private circumstances(): Circumstances {
    const { preferences, local } = this;
    const pauses = preferences.orDefault('whenEditorCloses') === 'pause';
    const hasOpenCode = local.openCode.isRunning();
    return {
      clients: this.clients().length,
      working: this.isWorking,
      scheduled: local.project.activeSchedules + local.project.followedPullRequests > 0 && !pauses,
      graceMs: pauses ? preferences.orDefault('gracePeriodSeconds') * second : undefined,
      displaced: !this.claim.isHeld,
      outdated: this.successor !== undefined,
      // A fresh one never counts as grown, or it would be replaced for ever.
      grown:
        this.hasServed && (hasOpenCode || this.holdsTooMuch) && !local.project.isWaitingForBranch,
      installed: () => isInstalled(this.launch.home),
    };
  }

  private async end(reason: Ending | 'stopped'): Promise<void> {
    if (this.ending) return;
    this.ending = reason;
    this.log.info(`The runner is exiting: ${reason}.`);
    const logged = (error: unknown): void => this.log.error(messageOf(error));
    await this.local.close().catch(logged);
    await this.notifier.finished();
    // Views read what has just been cut short. After the goodbye, that would start another runner.
    if (this.clients().length > 0) await sleep(systemClock, 500);
    this.claim.release();
    if (reason === 'outdated' || reason === 'grown') {
      const { directory, home } = this.launch;
      const launch = { directory, home, env: this.env, preferences: {} };
      await launchRunner(this.successor ?? this.claim.record.build, launch).catch(logged);
    }
    const goodbye = { reason: reason === 'stopped' ? reason : 'replaced' } as const;
    await Promise.allSettled([...this.links].map((link) => link.sayGoodbye(goodbye)));
    this.exit();
  }
}

/** Apart from what a shell changes by itself. */
function isSameEnvironment(one: NodeJS.ProcessEnv, other: NodeJS.ProcessEnv): boolean {
  const passing = ['_', 'OLDPWD', 'PWD', 'SHLVL'];
  return isEqual(omit(one, passing), omit(other, passing));
}
