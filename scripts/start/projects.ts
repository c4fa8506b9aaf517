import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import which from 'which';
import {
  displayEnvironment,
  Profile,
  quietSettings,
  sandboxProfile,
} from '../../dev/editor/profile';
import { addOrigin } from '../../dev/hosts/forge';
import { standInForGitHub } from '../../dev/hosts/github';
import { sampleScript } from '../../dev/model/sample-script';
import { startScriptedModel } from '../../src/demo/scripted-model';
import { cleanUpOnInterrupt } from '../../dev/interrupt';
import { leisurely } from '../../dev/model/leisurely';
import { endRunners } from '../../dev/runners';
import { createSandbox } from '../../dev/sandbox';
import { installGh } from '../../dev/install/conda.mjs';
import { installOpenCode, openCodeBinary } from '../../dev/install/opencode.mjs';
import { installRipgrep } from '../../dev/install/ripgrep.mjs';
import { tools } from '../../dev/paths.mjs';

export interface Project {
  kind: 'sample' | 'own';
  folder: string;
  env: NodeJS.ProcessEnv;
  profile: Profile;
  /** What to tell the user once the editor is up. */
  introduction: string;
  dispose?: () => Promise<void>;
}

export async function sampleProject(): Promise<Project> {
  installOpenCode(1);
  installRipgrep();
  const model = await startScriptedModel(leisurely(sampleScript), { latencyMs: 1500 });
  const sandbox = await createSandbox({ modelUrl: model.url, folderName: 'shopping-cart' });
  const gh = findGh();
  const github = gh ? await standInForGitHub(sandbox, gh) : undefined;
  if (github) github.addToLoginShell();
  else addOrigin(sandbox);
  return {
    kind: 'sample',
    folder: sandbox.folder,
    env: { ...displayEnvironment(), ...sandbox.env, ...github?.env(sandbox.env.PATH) },
    profile: sandboxProfile(sandbox),
    introduction: [
      'This is a scratch copy of the sample project, deleted when you stop. Its model is a script,',
      'not an AI, and needs no account. Run "Taskwright: Create Task", ask it to fix the failing',
      'test, and press Create and Start. In a separate worktree you can then comment on its diff, request',
      'changes, edit the same line yourself for a conflict, and commit it to a branch.',
      github
        ? 'A pull request goes to a stand-in for GitHub on this machine, so its link leads nowhere.'
        : 'You can push that too. A pull request needs `gh` on PATH, and Linux or macOS.',
    ].join('\n'),
    dispose: async () => {
      github?.close();
      await sandbox.dispose();
      await model.close();
    },
  };
}

/** The sample does without it. Its stand-in for GitHub listens on a Unix socket. */
function findGh() {
  try {
    return process.platform === 'win32' ? undefined : installGh();
  } catch {
    return undefined;
  }
}

export function ownProject(given: string): Project {
  const folder = fs.realpathSync(given);
  // Kept, so that tasks are there next time; one a folder, so that two can be open at once.
  const key = createHash('sha256').update(folder).digest('hex').slice(0, 8);
  const profile = new Profile(path.join(tools, 'profiles', key));
  if (!fs.existsSync(profile.settingsFile)) {
    fs.mkdirSync(path.dirname(profile.settingsFile), { recursive: true });
    fs.writeFileSync(profile.settingsFile, JSON.stringify(quietSettings, null, 2));
  }

  const home = path.join(profile.root, 'home');
  const searchPath = (process.env.PATH ?? '').split(path.delimiter);
  const binary = findOpenCode() ?? installedOpenCode();
  if (!searchPath.includes(path.dirname(binary))) searchPath.push(path.dirname(binary));
  // `npm start` exports this repository's npm settings, which must not reach the user's commands.
  const fromNpm = /^(npm_.*|INIT_CWD)$/;
  const own = Object.entries(process.env).filter(
    ([name]) => !fromNpm.test(name) && !/^path$/i.test(name),
  );
  const PATH = searchPath.filter((entry) => !isAddedByNpm(entry)).join(path.delimiter);
  return {
    kind: 'own',
    folder,
    env: { ...Object.fromEntries(own), PATH, TASKWRIGHT_HOME: home },
    dispose: cleanUpOnInterrupt(() => endRunners(home)),
    profile,
    introduction: `Tasks in ${folder} use your own models, through\n${binary}.\nThey are kept in ${home}, and run only until you stop.`,
  };
}

function findOpenCode() {
  const usual = ['.opencode/bin', '.local/bin', '.bun/bin', 'bin'].map((folder) =>
    path.join(os.homedir(), folder),
  );
  const folders = [process.env.PATH, ...usual, '/opt/homebrew/bin', '/usr/local/bin'];
  return which.sync('opencode', { path: folders.join(path.delimiter), nothrow: true });
}

function installedOpenCode() {
  installOpenCode(1);
  return openCodeBinary(1);
}

function isAddedByNpm(entry: string) {
  return path.isAbsolute(entry) && /node_modules[\\/]\.bin$|node-gyp-bin$/.test(entry);
}
