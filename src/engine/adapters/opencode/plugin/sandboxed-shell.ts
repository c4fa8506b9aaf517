// OpenCode matches the user's rules against a command after the plugin has seen it. So the command
// stays as the model wrote it, and the shell is replaced with a script that starts the real one.

import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Launcher } from '../../../model/sandbox';

const prefixVariable = 'TASKWRIGHT_LAUNCHER';

/** OpenCode tells a shell's dialect by the file's name, so the script has the real one's. */
export function standInFor(shell: string, scripts: string): string {
  const folder = path.join(scripts, createHash('sha256').update(shell).digest('hex').slice(0, 12));
  const file = path.join(folder, path.basename(shell));
  const text = `#!/bin/sh
set -- ${quoted(shell)} "$@"
eval "set -- $${prefixVariable} \\"\\$@\\""
unset ${prefixVariable}
exec "$@"
`;
  if (fs.existsSync(file) && fs.readFileSync(file, 'utf8') === text) return file;
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, text, { mode: 0o700 });
  return file;
}

/** What the script must find in its environment. Without a launcher, it starts the shell as it is. */
export function variablesFor(launcher: Launcher | undefined): Record<string, string> {
  return { ...launcher?.env, [prefixVariable]: launcher?.prefix.map(quoted).join(' ') ?? '' };
}

/** The shell that OpenCode 1 takes for an agent's commands. It refuses fish and Nushell. */
export function shellOfOpenCode1(configured: string | undefined): string {
  const wanted = configured || process.env.SHELL;
  const choices = [
    wanted && !/^(fish|nu)$/i.test(path.basename(wanted)) && wanted,
    process.platform === 'darwin' && '/bin/zsh',
    'bash',
  ];
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  const files = choices.flatMap((name) =>
    name ? folders.map((folder) => path.resolve(folder, name)) : [],
  );
  return files.find((file) => fs.existsSync(file) && fs.statSync(file).isFile()) ?? '/bin/sh';
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
