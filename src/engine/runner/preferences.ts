import path from 'node:path';
import { isEqual } from 'lodash-es';
import { machineAllows, readJson, writeJson } from '../adapters/system';
import type { Preferences } from '../api/runner';
import { defaultsIn, parseSetting, type Setting } from '../api/settings';
import { minute } from '../base/clock';
import { messageOf } from '../base/errors';
import { settingDefaults, type SettingKey, settingKeys } from '../model/settings';
import type { LocalOptions } from './local-project';
import { type Kept, preferencesFile } from './store-files';

/** The settings and the trust that a client last gave, which outlive the runner. */
export class KeptPreferences {
  private readonly file: string;
  private kept: Kept;
  private readonly warned = new Set<string>();

  /** For the engine, which reads each when it needs it. */
  readonly settings: LocalOptions['settings'] = {
    binarySetting: () => this.read('opencode.path'),
    mostWorkers: () => this.orDefault('maxWorkers'),
    mostTasks: () => this.orDefault('maxTasks') || machineAllows({ perCore: 2, gigabytesEach: 2 }),
    mostChecks: () =>
      this.orDefault('maxChecks') || machineAllows({ perCore: 0.5, gigabytesEach: 4 }),
    // A limit with a typo must not count as none.
    monthlyLimit: () => this.read('monthlyLimit'),
    checkTimeoutMs: () => this.orDefault('checkTimeoutMinutes') * minute,
    providerSilenceMs: () => this.orDefault('providerSilenceMinutes') * minute,
    // A mistyped "required" must not count as "auto".
    sandbox: () => ({
      mode: this.read('sandbox'),
      allowWrite: this.orDefault('sandbox.allowWrite'),
    }),
    worktreeSetUp: () => ({
      copy: this.read('worktree.copyFiles'),
      command: this.read('worktree.setUpCommand'),
    }),
    allowedAuthors: () => this.orDefault('follow.allowedAuthors'),
    trusted: () => this.kept.trust !== 'untrusted',
    trustsConfig: () => this.kept.trust === 'trusted',
    defaults: () => defaultsIn(this.kept.settings ?? {}),
  };

  constructor(
    root: string,
    directory: string,
    private readonly warn: (problem: unknown) => void,
  ) {
    this.file = path.join(root, preferencesFile);
    this.kept = { ...readJson<Kept>(this.file), directory };
  }

  /** They hold from now on even if they cannot be saved. */
  take({ settings = {}, configured: added, trust = this.kept.trust }: Preferences): void {
    const configured = { ...this.kept.configured, ...added };
    const merged = { ...this.kept.settings, ...settings };
    for (const key of settingKeys)
      if (key in configured && isEqual(settings[key], settingDefaults[key]))
        merged[key] = configured[key];
    this.kept = { ...this.kept, settings: merged, configured, trust };
    try {
      if (JSON.stringify(this.kept) !== JSON.stringify(readJson(this.file)))
        writeJson(this.file, this.kept);
    } catch (error) {
      this.warnOnce(`Your settings could not be saved for the next runner. ${messageOf(error)}`);
    }
  }

  /** For work that is under way, which a typo in the settings must not bring to a halt. */
  orDefault<Key extends SettingKey>(key: Key): Setting<Key> {
    try {
      return this.read(key);
    } catch (error) {
      this.warnOnce(`${messageOf(error).replace(/\.?$/, '.')} The setting's default is used.`);
      return parseSetting(key);
    }
  }

  private read<Key extends SettingKey>(key: Key): Setting<Key> {
    return parseSetting(key, this.kept.settings?.[key]);
  }

  private warnOnce(message: string): void {
    if (!this.warned.has(message)) this.warn(message);
    this.warned.add(message);
  }
}
