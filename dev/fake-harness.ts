import { randomUUID } from 'node:crypto';
import type { ModelRequest, Script } from '../src/demo/scripted-model';
import { userCommandRunner } from '../src/engine/adapters/shell/user-commands';
import { systemClock } from '../src/engine/adapters/system-clock';
import type { Clock } from '../src/engine/base/clock';
import { type LocalOptions, LocalProject } from '../src/engine/runner/local-project';
import { FakeRuntime } from './fake/runtime';
import { FakeServer } from './fake/server';
import { diskWorkspace } from './fake/workspace';
import { harnessOver } from './harness';
import { createSandbox, type SandboxOptions } from './sandbox';

export type FakeHarness = Awaited<ReturnType<typeof startFakeHarness>>;

/**
 * The real engine, journal, git, files and shell in a new sandbox, with a fake OpenCode.
 * To make a port fail, pass `adaptPorts` to `open` or `reopen`.
 */
export async function startFakeHarness({ folderName }: Pick<SandboxOptions, 'folderName'> = {}) {
  const sandbox = await createSandbox({ folderName });
  const server = new FakeServer(systemClock, diskWorkspace(userCommandRunner(sandbox.env)));
  const model = {
    script: (() => 'No script is set.') as Script,
    requests: [] as ModelRequest[],
    close: () => Promise.resolve(),
  };
  // The engine ends a conversation's processes by its id, anywhere on the machine.
  server.idTag = `${randomUUID()}_`;
  server.askedFor = [];
  server.script = (request) => (model.requests.push(request), model.script(request));
  const harness = await harnessOver(sandbox, model, (options) => new OnFakeServer(server, options));
  return Object.assign(harness, {
    server,
    /**
     * Abandons the project as a killed runner would, with nothing more saved. Follow it with `open`.
     * A port that calls this should then never return, so that its caller does nothing more either.
     */
    crash: () => (harness.local as OnFakeServer).crash(),
  });
}

class OnFakeServer extends LocalProject {
  readonly crash: () => void;
  private readonly stopServer: () => void;
  private readonly ended: AbortSignal;

  constructor(server: FakeServer, options: LocalOptions) {
    const life = new AbortController();
    const { signal } = life;
    const clock = stoppedBy(signal, options.clock ?? systemClock);
    const runtime = new FakeRuntime(server, systemClock);
    super({
      ...options,
      clock,
      guard: () => signal.throwIfAborted(),
      adaptPorts: (ports) => options.adaptPorts?.({ ...ports, runtime }) ?? { ...ports, runtime },
    });
    this.ended = signal;
    this.stopServer = () => {
      runtime.close();
      server.kill();
    };
    this.crash = () => {
      life.abort(new Error('The runner has ended.'));
      this.stopServer();
    };
  }

  override async close() {
    if (this.ended.aborted) return;
    await this.project.close(() => Promise.resolve(this.stopServer()));
    this.crash();
  }
}

function stoppedBy(signal: AbortSignal, clock: Clock): Clock {
  return {
    now: () => clock.now(),
    after: (ms, action) => clock.after(ms, () => signal.aborted || action()),
  };
}
