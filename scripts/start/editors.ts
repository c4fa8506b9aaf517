import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import which from 'which';
import { startCodeServer } from '../../dev/editor/code-server';
import { stopDesktop } from '../../dev/editor/profile';
import { cleanUpOnInterrupt } from '../../dev/interrupt';
import { startProgram } from '../../src/engine/adapters/programs';
import { installCodeServer } from '../../dev/install/code-server.mjs';
import { vsix } from '../../dev/paths.mjs';
import type { Project } from './projects';

/** The `code` on PATH, if it can open a window of its own here. */
export function findDesktop() {
  const code = which.sync('code', { nothrow: true });
  const { DISPLAY, WAYLAND_DISPLAY, WSL_DISTRO_NAME } = process.env;
  if (!code || (process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY)) return undefined;
  // Over SSH or in WSL, `code` hands over to the user's own editor and ignores the profile.
  return WSL_DISTRO_NAME || fs.realpathSync(code).includes('remote-cli') ? undefined : code;
}

export async function openOnDesktop(code: string, project: Project) {
  const { kind, folder, env, profile, introduction } = project;
  const run = async (...args: string[]) => {
    const child = startProgram(code, [...profile.args, ...args], {
      env,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const end = cleanUpOnInterrupt(() => void child.kill());
    const [status] = await once(child, 'exit').finally(end);
    if (status !== 0) throw new Error(`${code} ${args.join(' ')} ended with ${status}.`);
  };
  await run('--install-extension', vsix, '--force');

  const stop = cleanUpOnInterrupt(() => stopDesktop(profile));
  // The scratch home has no keychain, and macOS would ask for one.
  const sampleFlags = ['--disable-workspace-trust', '--use-inmemory-secretstorage'];
  console.log(`\nOpening VS Code.\n\n${introduction}\n\nClose the window or press Ctrl+C to stop.`);
  await run(...(kind === 'sample' ? sampleFlags : []), '--new-window', '--wait', folder).finally(
    stop,
  );
}

export async function openInBrowser({ kind, folder, env, profile, introduction }: Project) {
  installCodeServer();
  const password = randomBytes(12).toString('hex');
  const server = await startCodeServer({
    profile,
    env,
    vsix,
    password,
    preferredPort: 8790,
    workspaceTrust: kind === 'own',
  });
  console.log(`\nOpen      ${server.url(folder)}\nPassword  ${password}`);
  console.log(`\n${introduction}\n\nPress Ctrl+C to stop.`);
  await server.exited;
  await server.stop();
  throw new Error(`code-server stopped by itself. It printed:\n${server.output()}`);
}
