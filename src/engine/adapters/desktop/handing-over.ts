// The user's browser and clipboard, from a terminal. Neither is there on every machine.

import { spawn } from 'node:child_process';
import { once } from 'node:events';

export async function openInBrowser(address: string, env: NodeJS.ProcessEnv): Promise<void> {
  const bySystem = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] };
  // An editor's terminal sets this to reach the browser on the user's side of a remote window.
  const [program = '', ...args] = env.BROWSER
    ? [env.BROWSER]
    : (bySystem[process.platform as 'darwin'] ?? ['xdg-open']);
  const child = spawn(program, [...args, address], { env, detached: true, stdio: 'ignore' });
  child.unref();
  await once(child, 'spawn').catch(() => {});
}

/** Returns whether it could. */
export async function copy(text: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const fromInput =
    '[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())';
  const bySystem = {
    darwin: [['pbcopy']],
    win32: [['powershell', '-NoProfile', '-Command', fromInput]],
  };
  const others = [
    ['wl-copy'],
    ['xclip', '-selection', 'clipboard'],
    ['xsel', '--clipboard', '--input'],
  ];
  for (const [program = '', ...args] of bySystem[process.platform as 'darwin'] ?? others) {
    const child = spawn(program, args, {
      env,
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    });
    child.stdin.on('error', () => {}).end(text);
    if (
      await once(child, 'exit').then(
        () => child.exitCode === 0,
        () => false,
      )
    )
      return true;
  }
  return false;
}
