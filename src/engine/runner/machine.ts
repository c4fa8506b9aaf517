// The entry point of the bundle that `openMachine` loads.

import fs from 'node:fs';
import path from 'node:path';
import { usesWorktrees } from '../adapters/git/trees';
import type * as Desktop from '../adapters/desktop/browser-and-clipboard';
import {
  launchersMatching,
  writeLauncher,
  writeLauncherAt,
} from '../adapters/desktop/command-line';
import { lastLoginStart, outputFiles } from '../adapters/desktop/login-output';
import { loginService } from '../adapters/desktop/login-service';
import { requireGit } from '../adapters/git/installed';
import { readIssue } from '../adapters/git/issues';
import { findBinary } from '../adapters/opencode/binary';
import { isInsideTask } from '../adapters/process-marks';
import { moveInto } from '../adapters/relocation';
import { repositoryFolder } from '../adapters/repository';
import { BriefLibrary } from '../adapters/store/briefs';
import { diskAt } from '../adapters/store/disk';
import { journalsOn } from '../adapters/store/journal';
import { replaceFile } from '../adapters/renaming';
import { readFile, readJson } from '../adapters/system';
import { checkpointFile, loadBundle, type openMachine, snapHomes, storesIn } from '../api/client';
import type { Machine, ScheduledStart } from '../api/runner';
import { inSnapHome } from '../api/snap';
import { messageOf } from '../base/errors';
import { followsIn } from '../project/checkpoint';
import { replaySchedule } from '../schedules/state/schedule';
import {
  buildIn,
  commandLineIn,
  isInstalled,
  keepBuild,
  launchRunner,
  nodeProgram,
} from './builds';
import type * as SnapHomes from './snap-homes';
import { type Kept, preferencesFile } from './store-files';

export const open: typeof openMachine = (installation) => {
  const { dist, home, env } = installation;
  const build = buildIn(dist);
  const service = loginService(home, env);
  const desktop = (): typeof Desktop => loadBundle(dist, 'desktop/index');

  const serviceCommand = (): string | undefined => {
    const { dir, base } = path.parse((service.script ?? service).file);
    return readFile(dir, base);
  };

  async function startRunner(folder: string): Promise<ScheduledStart> {
    try {
      // A runner starts even where it may read nothing, and each of its runs would then fail.
      await fs.promises.readdir(folder);
      await launchRunner(build, { directory: folder, home, env, preferences: {} });
      return { folder };
    } catch (error) {
      // The privacy rules of macOS give this code. A file's own permissions give EACCES.
      const isDenied =
        process.platform === 'darwin' && (error as NodeJS.ErrnoException).code === 'EPERM';
      return { folder, problem: messageOf(error), ...(isDenied && { deniedTo: process.execPath }) };
    }
  }

  const machine: Machine = {
    briefs: new BriefLibrary(home),
    repository: (directory) => repositoryFolder(directory, path.join(dist, 'team')),
    usesWorktrees,

    folderMeant(directory) {
      const move = isInsideTask() && moveInto(directory);
      return move ? path.join(move.from, path.relative(move.to, directory)) : directory;
    },

    async findOpenCode(setting) {
      const { generation, ...found } = await findBinary(setting, env);
      return { ...found, major: generation.major };
    },

    gitVersion: requireGit,

    readIssue: (address) => readIssue(address, env),
    openInBrowser: (address) => desktop().openInBrowser(address),
    copy: (text) => desktop().copy(text),

    hasLoginService: () => fs.existsSync(service.file),

    lastLoginStart() {
      if (!machine.hasLoginService()) return undefined;
      return serviceCommand()?.includes(outputFiles.log)
        ? lastLoginStart(home, fs.statSync(service.file).mtimeMs)
        : { kind: 'outdated' };
    },

    async installLoginService() {
      keepBuild(installation, build);
      const command = {
        node: nodeProgram(),
        args: [commandLineIn(home), 'runner', 'start', '--scheduled', '--json'],
        // No other variable is written down, since any of them could hold a secret.
        env: { PATH: env.PATH ?? '', TASKWRIGHT_HOME: home, ELECTRON_RUN_AS_NODE: '1' },
      };
      fs.mkdirSync(path.dirname(service.file), { recursive: true });
      if (service.script) await replaceFile(service.script.file, service.script.content(command));
      await replaceFile(service.file, service.content(command));
      await service.enable();
      return service.file;
    },

    async uninstallLoginService() {
      if (!machine.hasLoginService()) return false;
      await service.disable();
      fs.rmSync(service.file);
      if (service.script) fs.rmSync(service.script.file, { force: true });
      return true;
    },

    async startScheduled() {
      keepBuild(installation, build);
      if (!isInstalled(home)) return machine.uninstallLoginService().then(() => []);
      const outcomes = [];
      for (const folder of storesIn(home).flatMap(scheduledFolderOf))
        outcomes.push(await startRunner(folder));
      return outcomes;
    },

    async leaveSnap() {
      if (isInsideTask()) return [];
      const homes = snapHomes(installation);
      keepBuild(installation, build);
      // Both would go on running an earlier release, until snapd removes its revision.
      if (inSnapHome.test(serviceCommand() ?? '')) await machine.installLoginService();
      for (const file of launchersMatching(inSnapHome, env))
        await writeLauncherAt(file, nodeProgram(), commandLineIn(home), env);
      const { emptySnapHomes } = loadBundle<typeof SnapHomes>(dist, 'snap-homes');
      const { touched, problems } = await emptySnapHomes(homes, home);
      // Only a runner can tell whether a task that has arrived follows a pull request.
      for (const folder of touched.flatMap(windowlessFolderOf)) await startRunner(folder);
      return problems;
    },

    installCommandLine() {
      keepBuild(installation, build);
      return writeLauncher(nodeProgram(), commandLineIn(home), env);
    },
  };
  return machine;
};

/** The store's folder, if the user lets work go on there with no window. */
function windowlessFolderOf(root: string): string[] {
  const kept = readJson<Kept>(path.join(root, preferencesFile));
  const isAllowed = kept?.trust !== 'untrusted' && kept?.settings?.whenEditorCloses !== 'pause';
  return kept && isAllowed ? [kept.directory] : [];
}

/** The store's folder, if it has a schedule that may fire with no window, or follows a pull request. */
function scheduledFolderOf(root: string): string[] {
  const { schedules } = journalsOn(diskAt(root, () => {}));
  const isActive = (id: string): boolean => {
    try {
      return replaySchedule(schedules.read(id).commits).phase === 'active';
    } catch {
      // One that is damaged does not fire, and must not keep the others from it.
      return false;
    }
  };
  const isNeeded =
    [...schedules.list().keys()].some(isActive) ||
    followsIn(readJson(path.join(root, checkpointFile)));
  return isNeeded ? windowlessFolderOf(root) : [];
}
