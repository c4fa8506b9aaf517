import fs from 'node:fs';
import path from 'node:path';
import { tools } from '../paths.mjs';
import type { Sandbox } from '../sandbox';
import { endProcess } from './processes';

export const extensionId = 'taskwright.taskwright';

export type Settings = Record<string, unknown>;

/** A window that shows nothing unasked and calls nobody. */
export const quietSettings: Settings = {
  'chat.commandCenter.enabled': false,
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'telemetry.telemetryLevel': 'off',
  'workbench.enableExperiments': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
};

/** An editor's settings, extensions and storage, apart from the user's own. */
export class Profile {
  readonly userData: string;
  readonly extensions: string;
  readonly globalStorage: string;
  readonly settingsFile: string;
  /** The arguments that make VS Code or code-server use this profile. */
  readonly args: string[];

  constructor(readonly root: string) {
    this.userData = path.join(root, 'data');
    this.extensions = path.join(root, 'extensions');
    this.globalStorage = path.join(this.userData, 'User', 'globalStorage', extensionId);
    this.settingsFile = path.join(this.userData, 'User', 'settings.json');
    this.args = ['--user-data-dir', this.userData, '--extensions-dir', this.extensions];
  }

  /** Merges into the settings, also of a running editor. `undefined` removes a setting. */
  updateSettings(settings: Settings) {
    // A running code-server notices a change only in the second file.
    for (const file of [this.settingsFile, path.join(this.userData, 'Machine', 'settings.json')]) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, JSON.stringify({ ...readJson(file), ...settings }, null, 2));
    }
  }
}

/** A profile that lives and dies with a sandbox, and uses its OpenCode. */
export function sandboxProfile(sandbox: Sandbox, settings: Settings = {}) {
  const profile = new Profile(path.join(sandbox.root, 'editor'));
  // The editor takes its PATH from a login shell, and /etc/profile would drop the tests' own tools.
  fs.appendFileSync(
    path.join(sandbox.env.HOME, '.profile'),
    `PATH="$PATH:${path.join(tools, 'bin')}"\n`,
  );
  profile.updateSettings({
    ...quietSettings,
    'json.schemaDownload.enable': false,
    'npm.fetchOnlinePackageInfo': false,
    'typescript.disableAutomaticTypeAcquisition': true,
    'update.mode': 'none',
    'taskwright.opencode.path': sandbox.binary,
    ...settings,
  });
  return profile;
}

function readJson(file: string): Record<string, unknown> {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8'));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return {};
    throw error;
  }
}

/** What a sandbox's environment lacks for opening a window on the user's screen. */
export function displayEnvironment(): NodeJS.ProcessEnv {
  const names = /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS)$/;
  return {
    // X11 would look for this in the scratch home.
    XAUTHORITY: path.join(process.env.HOME ?? '', '.Xauthority'),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name))),
  };
}

/** Ends the desktop VS Code that uses this profile, and no other. */
export async function stopDesktop(profile: Profile) {
  // `code` is only a launcher. The editor itself writes its pid here.
  const lock = path.join(profile.userData, 'code.lock');
  if (fs.existsSync(lock))
    await endProcess(Number(fs.readFileSync(lock, 'utf8')), [profile.userData]);
}
