import fs from 'node:fs/promises';
import path from 'node:path';
import { vsix as ownVsix } from '../paths.mjs';
import type { Sandbox } from '../sandbox';
import { waitFor } from '../wait';
import { launchBrowser } from './browser';
import { type CodeServer, startCodeServer } from './code-server';
import { type Profile, sandboxProfile, type Settings } from './profile';
import { EditorWindow } from './window';

export { accessibilityViolations } from './window';
export { waitFor } from '../wait';
export type { EditorWindow, Theme } from './window';

export interface EditorOptions {
  /** A folder, several for a multi-root workspace, or null for none. By default the sandbox's. */
  open?: string | string[] | null;
  settings?: Settings;
  /** By default this checkout's. */
  vsix?: string;
  /** Turns workspace trust on, so that the folder starts untrusted. */
  workspaceTrust?: boolean;
  /** The browser's. The server keeps this machine's. */
  timezone?: string;
}

export interface Editor {
  window: EditorWindow;
  /** That one, and those opened since. */
  windows: EditorWindow[];
  profile: Profile;
  server: CodeServer;
  /** Another window on the same workspace, with an extension host of its own. */
  openWindow(): Promise<EditorWindow>;
  /** Sends SIGKILL to a host, by default the newest. VS Code then starts another. */
  killExtensionHost(pid?: number): Promise<void>;
  /** Ends the editor's processes, and leaves its runners. The profile stays in the sandbox for the next `startEditor`. */
  stop(): Promise<void>;
}

/** Opens a real VS Code in a sandbox, with taskwright.vsix installed. */
export async function startEditor(sandbox: Sandbox, options: EditorOptions = {}): Promise<Editor> {
  const { open = sandbox.folder, settings, workspaceTrust, vsix = ownVsix } = options;
  const target = Array.isArray(open) ? await writeWorkspace(sandbox, open) : open;
  const profile = sandboxProfile(sandbox, {
    'taskwright.sandbox.mode': 'required',
    'workbench.reduceMotion': 'on',
    'editor.cursorBlinking': 'solid',
    // Otherwise opening a .js file has a whole core analyse the project.
    'typescript.tsserver.useSyntaxServer': 'always',
    'git.enabled': false,
    // Newer versions would put Settings and Workspace Trust in front of the whole window.
    'workbench.editor.useModal': 'off',
    ...settings,
  });
  const server = await startCodeServer({ profile, env: sandbox.env, vsix, workspaceTrust });
  const browser = await launchBrowser(profile, options.timezone).catch(async (error: unknown) => {
    await server.stop();
    throw error;
  });
  const stop = () => browser.close().finally(() => server.stop());

  const windows: EditorWindow[] = [];
  async function openWindow() {
    const window = new EditorWindow(await browser.context.newPage(), profile);
    windows.push(window);
    await window.page.goto(server.url(target), { waitUntil: 'commit' });
    await window.ready();
    return window;
  }

  async function killExtensionHost(pid = server.extensionHosts().at(-1)) {
    if (pid === undefined || !server.extensionHosts().includes(pid)) {
      throw new Error('This editor has no such extension host.');
    }
    process.kill(pid, 'SIGKILL');
    await waitFor('the extension host to end', () => !server.extensionHosts().includes(pid));
  }

  try {
    return {
      window: await openWindow(),
      windows,
      profile,
      server,
      openWindow,
      killExtensionHost,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function writeWorkspace(sandbox: Sandbox, folders: string[]) {
  const file = path.join(sandbox.root, 'projects.code-workspace');
  await fs.writeFile(
    file,
    JSON.stringify({ folders: folders.map((folder) => ({ path: folder })) }),
  );
  return file;
}
