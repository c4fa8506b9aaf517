import * as vscode from 'vscode';
import { parseSetting, type Setting } from '../engine/api/drafts';
import type { Profile } from '../engine/api/views';

const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;

type Tree = { [key: string]: Tree | undefined };

interface Level {
  target: vscode.ConfigurationTarget;
  value: unknown;
}

/**
 * Writes the agents and models of one scope: a playbook, or without one all tasks. A change goes to
 * the user's settings, unless the workspace overrides that value, where it would have no effect.
 */
export class SavedProfiles {
  private readonly key: 'profiles' | 'playbookProfiles';
  private readonly path: string[];

  constructor(
    private readonly folder: vscode.Uri,
    playbook: string | undefined,
  ) {
    this.key = playbook ? 'playbookProfiles' : 'profiles';
    this.path = playbook ? [playbook] : [];
  }

  /** Whether the workspace's settings hold this role, or without one any role. */
  inWorkspace(role?: string): boolean {
    return this.holders(role).some(({ target }) => target !== Global);
  }

  async set(role: string, { agent = '', model = '', variant = '' }: Profile): Promise<void> {
    const level = this.holders(role)[0] ?? { target: Global, value: this.levels().at(-1)?.value };
    // VS Code merges the levels field by field, so an override has to spell out what it leaves open.
    const fields = Object.entries({ agent, model, variant });
    const entry = fields.filter(([, value]) => value || level.target !== Global);
    await this.write(level, [...this.path, role], Object.fromEntries(entry));
  }

  /** Without a role, all of the scope. */
  async clear(role?: string): Promise<void> {
    const path = role ? [...this.path, role] : this.path;
    for (const level of this.holders(role)) await this.write(level, path, undefined);
  }

  private holders(role: string | undefined): Level[] {
    const path = role ? [...this.path, role] : this.path;
    const lookUp = (tree: Tree | undefined, key: string): Tree | undefined => tree?.[key];
    return this.levels().filter(({ value }) => path.reduce(lookUp, value as Tree | undefined));
  }

  private levels(): Level[] {
    return levelsOf(this.key, this.folder);
  }

  private async write(
    { target, value = {} }: Level,
    path: string[],
    entry: unknown,
  ): Promise<void> {
    parseSetting(this.key, value);
    await configuration(this.folder).update(
      this.key,
      withEntry(value as Tree, path, entry),
      target,
    );
  }
}

/** Where it has its effect: in the settings that hold it now, and else in the user's. */
export async function saveSetting<Key extends 'delegation' | 'opencode.path'>(
  folder: vscode.Uri,
  key: Key,
  value: Setting<Key>,
): Promise<void> {
  const holder = levelsOf(key, folder).find((level) => level.value !== undefined);
  await configuration(folder).update(key, value, holder?.target ?? Global);
}

/** A section that ends up empty is dropped. */
function withEntry(tree: Tree, [key, ...rest]: string[], entry: unknown): Tree | undefined {
  if (key === undefined) return entry as Tree | undefined;
  const changed = Object.entries({ ...tree, [key]: withEntry(tree[key] ?? {}, rest, entry) });
  const kept = changed.filter(([, value]) => value !== undefined);
  return kept.length ? Object.fromEntries(kept) : undefined;
}

/** The most particular first. A lone folder's settings are the workspace's. */
function levelsOf(key: string, folder: vscode.Uri): Level[] {
  const { globalValue, workspaceValue, workspaceFolderValue } =
    configuration(folder).inspect(key) ?? {};
  return [
    ...(vscode.workspace.workspaceFile
      ? [{ target: WorkspaceFolder, value: workspaceFolderValue }]
      : []),
    { target: Workspace, value: workspaceValue },
    { target: Global, value: globalValue },
  ];
}

function configuration(folder: vscode.Uri): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration('taskwright', folder);
}
