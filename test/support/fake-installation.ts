import fs from 'node:fs';
import path from 'node:path';
import type { World } from '../../dev/fake/world';
import { repository } from '../../dev/paths.mjs';
import { repositoryFolder } from '../../src/engine/adapters/repository';
import { BriefLibrary } from '../../src/engine/adapters/store/briefs';
import { readJson } from '../../src/engine/adapters/system';
import {
  type ClientOptions,
  type Machine,
  type RunnerClient,
  type RunnerEvent,
  type RunnerStatus,
  storeFolder,
} from '../../src/engine/api/client';
import { errorOf, failureOf, Refusal } from '../../src/engine/api/errors';
import type { ProjectApi } from '../../src/engine/api/project';
import { projectApi } from '../../src/engine/api/server/project-api';
import type { Terminal } from '../../src/engine/api/views';
import { Signal } from '../../src/engine/base/signal';
import { KeptPreferences } from '../../src/engine/runner/preferences';
import { preferencesFile } from '../../src/engine/runner/store-files';

/** Stands in for a folder's runner and for the machine around it. The engine is the world's. */
export class FakeInstallation {
  readonly api: ProjectApi;
  readonly store: string;
  readonly preferences: KeptPreferences;
  readonly events = new Signal<RunnerEvent>();
  /** Undefined while no runner is running. */
  status?: RunnerStatus;
  isInsideTask = false;
  signIn?: Terminal;
  loginService?: string;

  readonly machine: Machine;

  constructor(
    private readonly world: World,
    private readonly folder: string,
    home: string,
  ) {
    this.store = storeFolder(home, folder);
    this.preferences = new KeptPreferences(this.store, folder, () => {});
    Object.assign(world.settings, this.preferences.settings);
    const unexpected = () => Promise.reject(new Error('The test did not expect this call.'));
    this.api = projectApi({
      project: world.project,
      root: this.store,
      openCodeStatus: { kind: 'stopped' },
      openCodeStatusChanged: new Signal(),
      catalogIfRunning: undefined,
      readDepth: unexpected,
      saveDepth: unexpected,
      openTerminal: unexpected,
      signInTerminal: () => Promise.resolve(this.signIn!),
      closeTerminal() {},
      close: unexpected,
    });
    this.machine = {
      briefs: new BriefLibrary(home),
      repository: (directory) =>
        repositoryFolder(directory, path.join(repository, 'examples/team')),
      findOpenCode: () => Promise.resolve({ path: '/bin/opencode', version: '2.0.0', major: 2 }),
      gitVersion: () => Promise.resolve('2.45.0'),
      readIssue: unexpected,
      openInBrowser: unexpected,
      copy: unexpected,
      hasLoginService: () => this.loginService !== undefined,
      lastLoginStart: () => undefined,
      installLoginService: () => Promise.resolve((this.loginService = '/taskwright.service')),
      uninstallLoginService: () => {
        const wasInstalled = this.machine.hasLoginService();
        this.loginService = undefined;
        return Promise.resolve(wasInstalled);
      },
      startScheduled: unexpected,
      leaveSnap: unexpected,
      installCommandLine: unexpected,
    };
  }

  openRunner(options: ClientOptions): RunnerClient {
    const cancels: (() => void)[] = [];
    const connect = () => {
      this.preferences.take(options.preferences());
      this.showFilesToEngine();
      this.status ??= { ...idleRunner };
      return Promise.resolve();
    };
    // As over the socket, arguments, results and errors all travel as JSON.
    const call = async (name: string, args: unknown[]) => {
      await connect();
      try {
        return asJson(await this.api[name](...args.map(asJson)));
      } catch (error) {
        throw errorOf(failureOf(error));
      }
    };
    const local: Partial<ProjectApi> = {
      subscribe: (listener) => cancels[cancels.push(this.api.subscribe(listener)) - 1],
      close: () => Promise.resolve(cancels.forEach((cancel) => cancel())),
    };
    return {
      project: new Proxy(local as ProjectApi, {
        get: (_, name: string) => local[name] ?? ((...args: unknown[]) => call(name, args)),
      }),
      events: this.events,
      isAttached: true,
      requireUser: () => {
        if (this.isInsideTask) throw new Refusal('not-allowed', 'Only the user may do this.');
      },
      connect,
      attach: () => Promise.resolve(),
      sendPreferences() {},
      keptPreferences: () => readJson(path.join(this.store, preferencesFile)) ?? {},
      status: () => Promise.resolve(this.status),
      stop: () => {
        const wasRunning = this.status !== undefined;
        this.status = undefined;
        return Promise.resolve(wasRunning);
      },
    };
  }

  /** The command line reads the folder on the disk, and the engine reads the world's. */
  private showFilesToEngine() {
    for (const name of fs.readdirSync(this.folder, { recursive: true, encoding: 'utf8' })) {
      const file = path.join(this.folder, name);
      if (fs.statSync(file).isFile())
        this.world.files[name.replaceAll(path.sep, '/')] = fs.readFileSync(file, 'utf8');
    }
  }
}

const idleRunner: RunnerStatus = {
  pid: 4321,
  version: '1.2.3',
  startedAt: 0,
  memoryBytes: 50e6,
  windows: 0,
  terminals: 0,
  working: false,
  activeSchedules: 0,
  openCode: 'stopped',
};

function asJson(value: unknown) {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}
