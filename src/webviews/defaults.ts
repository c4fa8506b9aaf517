import path from 'node:path';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import * as z from 'zod';
import type { SettingKey } from '../engine/api/client';
import {
  parseSetting,
  type Setting,
  playbookNamed,
  playbooks,
  resolveProfiles,
  type Setup,
  withCoordinator,
} from '../engine/api/drafts';
import { messageOf } from '../engine/api/errors';
import { shorten } from '../engine/api/text';
import type { Profile } from '../engine/api/views';
import * as dialogs from '../providers/brief-dialogs';
import { confirm } from '../providers/messages';
import { SavedProfiles, saveSetting } from '../providers/saved-defaults';
import { settingValues } from '../providers/settings';
import type { Folder } from '../providers/folder';
import type { Workspace } from '../providers/workspace';
import type { Page, PageContext } from './panels';
import { pickModel } from './pickers';
import { callsWith } from './protocol';

/** Without `playbook` it shows the defaults for all tasks. */
const params = z.object({ folder: z.string(), playbook: z.string().optional() });
export type DefaultsParams = z.infer<typeof params>;

export interface RoleRow {
  role: string;
  profile: Profile;
  /** Where its values come from, if that is worth saying. */
  source?: string;
  /** What it returns to, if it has values of its own and could inherit. */
  revertsTo?: string;
}

type Readable<T> = { value: T; problem?: never } | { value?: never; problem: string };

export interface DefaultsModel extends DefaultsParams {
  title: string;
  folders: { value: string; label: string }[];
  playbooks: { value: string; label: string }[];
  settings: Readable<{ rows: RoleRow[]; delegation: Setup['delegation'] }>;
  briefs: Readable<{ name: string; goal: string }[]>;
}

const call = callsWith<PageContext<DefaultsParams>>();

export type DefaultsCalls = ReturnType<typeof defaultsCalls>;

export function defaultsPage(
  workspace: Workspace,
): Page<DefaultsParams, DefaultsModel, DefaultsCalls> {
  const { briefs } = workspace;
  return {
    name: 'defaults',
    params,
    key: () => '',
    model({ folder, playbook }) {
      const { uri } = workspace.folder(folder);
      return {
        title: 'Taskwright Defaults',
        folder,
        playbook,
        folders: workspace.folders.map(({ key, name }) => ({ value: key, label: name })),
        playbooks: playbooks.map(({ id, name }) => ({ value: id, label: name })),
        settings: attempt(() => ({
          rows: rowsOf(uri, playbook),
          delegation: readSetting('delegation', uri),
        })),
        briefs: attempt(() =>
          briefs.list().map(({ name, goal }) => ({ name, goal: shorten(goal, 100) })),
        ),
      };
    },
    watch(_, refresh) {
      const { dir, base } = path.parse(briefs.file);
      const pattern = new vscode.RelativePattern(vscode.Uri.file(dir), base);
      const watcher = vscode.workspace.createFileSystemWatcher(pattern);
      return vscode.Disposable.from(
        watcher,
        watcher.onDidCreate(refresh),
        watcher.onDidChange(refresh),
        { dispose: briefs.changed.on(refresh) },
        vscode.workspace.onDidChangeConfiguration(refresh),
      );
    },
    calls: defaultsCalls(workspace),
  };
}

function rowsOf(folder: vscode.Uri, playbook: string | undefined): RoleRow[] {
  const global = readSetting('profiles', folder);
  const own = playbook ? (readSetting('playbookProfiles', folder)[playbook] ?? {}) : global;
  const roles = withCoordinator(playbookNamed(playbook).roles);
  const resolved = resolveProfiles(roles, [own, global]);
  const saved = new SavedProfiles(folder, playbook);
  return roles.map(({ name: role, standIn = 'worker' }) => {
    const profile = resolved[role] ?? {};
    const follows = playbook ? standIn !== 'worker' || 'worker' in own : role !== 'worker';
    const inherited =
      follows && standIn && role !== standIn ? `Same as ${standIn}` : playbook && 'Global';
    if (!Object.hasOwn(own, role)) return { role, profile, source: inherited };
    const source = saved.inWorkspace(role) ? 'This workspace' : undefined;
    return { role, profile, source, revertsTo: inherited };
  });
}

function defaultsCalls(workspace: Workspace) {
  type Context = PageContext<DefaultsParams>;
  const folderOf = (page: Context): Folder => workspace.folder(page.params.folder);
  const inTurn = pLimit(1);
  /** One at a time, since each starts from what is stored. Whatever happens, that is then shown. */
  const save = (page: Context, write: (saved: SavedProfiles) => Promise<void>): Promise<void> => {
    const saved = new SavedProfiles(folderOf(page).uri, page.params.playbook);
    return inTurn(() => write(saved).finally(() => page.refresh()));
  };
  const change = z.object({ agent: z.string(), model: z.string(), variant: z.string() }).partial();
  const { briefs } = workspace;
  return {
    show: call(params, (shown, page) => page.navigate(shown)),
    reload: call(z.undefined(), (_, page) => page.refresh()),
    catalog: call(z.undefined(), (_, page) => folderOf(page).project.openCode('catalog')),
    pickModel: call(z.string(), (title, page) => pickModel(folderOf(page), title)),

    setProfile: call(z.object({ role: z.string(), change }), ({ role, change }, page) => {
      const [{ uri }, { playbook }] = [folderOf(page), page.params];
      return save(page, (saved) => {
        const shown = rowsOf(uri, playbook).find((row) => row.role === role);
        return saved.set(role, { ...shown?.profile, ...change });
      });
    }),
    revert: call(z.string(), (role, page) => save(page, (saved) => saved.clear(role))),
    reset: call(z.undefined(), async (_, page) => {
      const { playbook } = page.params;
      const scope = playbook ? `the ${playbookNamed(playbook).name} playbook` : 'all tasks';
      const shared = new SavedProfiles(folderOf(page).uri, playbook).inWorkspace();
      const detail = `The roles return to ${playbook ? 'Global' : 'OpenCode default'}${shared ? ", in this workspace's settings too" : ''}. Other defaults and existing tasks stay as they are.`;
      if (await confirm(`Reset the agents and models for ${scope}?`, detail, 'Reset'))
        await save(page, (saved) => saved.clear());
    }),
    setDelegation: call(z.enum(['subagents', 'independent']), (mode, page) =>
      save(page, () => saveSetting(folderOf(page).uri, 'delegation', mode)),
    ),

    readDepth: call(z.undefined(), (_, page) => folderOf(page).project.openCode('depth')),
    saveDepth: call(z.string(), async (typed, page) => {
      await folderOf(page).project.act({ kind: 'save-depth', typed });
      return true;
    }),

    renameBrief: call(z.string(), (name) => dialogs.renameBrief(briefs, name)),
    removeBrief: call(z.string(), (name) => dialogs.removeBrief(briefs, name)),
    resetBriefs: call(z.undefined(), () => dialogs.resetBriefs(briefs)),
    importBriefs: call(z.undefined(), () => dialogs.importBriefs(briefs)),
    exportBriefs: call(z.undefined(), () => dialogs.exportBriefs(briefs)),
  };
}

function attempt<T>(read: () => T): Readable<T> {
  try {
    return { value: read() };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

function readSetting<Key extends SettingKey>(key: Key, folder: vscode.Uri): Setting<Key> {
  return parseSetting(key, settingValues(folder)[key]);
}
