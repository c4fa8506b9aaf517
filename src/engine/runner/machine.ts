// The entry point of the bundle that `openMachine` loads.

import fs from 'node:fs';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { usesWorktrees } from '../adapters/git/trees';
import type * as Desktop from '../adapters/desktop/browser-and-clipboard';
import { writeLauncher } from '../adapters/desktop/command-line';
import { loginService } from '../adapters/desktop/login-service';
import { git } from '../adapters/git/git';
import { readIssue } from '../adapters/git/issues';
import { findBinary } from '../adapters/opencode/binary';
import { isInsideTask } from '../adapters/process-marks';
import { moveInto } from '../adapters/relocation';
import { repositoryFolder } from '../adapters/repository';
import { BriefLibrary } from '../adapters/store/briefs';
import { diskAt } from '../adapters/store/disk';
import { journalsOn } from '../adapters/store/journal';
import { readJson } from '../adapters/system';
import { checkpointFile, loadBundle, type openMachine, storesIn } from '../api/client';
import type { Machine } from '../api/runner';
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
import { type Kept, preferencesFile } from './store-files';

export const open: typeof openMachine = (installation) => {
  const { dist, home, env } = installation;
  const build = buildIn(dist);
  const service = loginService(home, env);
  const desktop = (): typeof Desktop => loadBundle(dist, 'desktop/index');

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

    gitVersion: async () => /\d\S*/.exec(await git(['--version'], { cwd: dist }))?.[0] ?? '',

    readIssue: (address) => readIssue(address, env),
    openInBrowser: (address) => desktop().openInBrowser(address),
    copy: (text) => desktop().copy(text),

    hasLoginService: () => fs.existsSync(service.file),

    async installLoginService() {
      keepBuild(installation, build);
      const content = service.content({
        words: [...lastingNode(), commandLineIn(home), 'runner', 'start', '--scheduled'],
        // No other variable is written down, since any of them could hold a secret.
        env: { PATH: env.PATH ?? '', TASKWRIGHT_HOME: home, ELECTRON_RUN_AS_NODE: '1' },
      });
      fs.mkdirSync(path.dirname(service.file), { recursive: true });
      await writeFileAtomic(service.file, content);
      await service.enable();
      return service.file;
    },

    async uninstallLoginService() {
      if (!machine.hasLoginService()) return false;
      await service.disable();
      fs.rmSync(service.file);
      return true;
    },

    async startScheduled() {
      keepBuild(installation, build);
      if (!isInstalled(home)) return machine.uninstallLoginService().then(() => []);
      const outcomes = [];
      for (const folder of storesIn(home).flatMap(scheduledFolderOf)) {
        const launch = { directory: folder, home, env, preferences: {} };
        const problem = await launchRunner(build, launch).then(() => undefined, messageOf);
        outcomes.push({ folder, problem });
      }
      return outcomes;
    },

    installCommandLine() {
      keepBuild(installation, build);
      return writeLauncher(nodeProgram(), commandLineIn(home), env);
    },
  };
  return machine;
};

/** This Node may go with an update of the editor or of a version manager. Then the one on PATH does. */
function lastingNode(): string[] {
  const orAnother = ['/bin/sh', '-c', '[ -x "$0" ] && exec "$0" "$@"; exec node "$@"'];
  return [...(process.platform === 'win32' ? [] : orAnother), nodeProgram()];
}

/** The store's folder, if it has a schedule that may fire with no window, or follows a pull request. */
function scheduledFolderOf(root: string): string[] {
  const kept = readJson<Kept>(path.join(root, preferencesFile));
  if (!kept || kept.trust === 'untrusted' || kept.settings?.whenEditorCloses === 'pause') return [];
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
  return isNeeded ? [kept.directory] : [];
}
