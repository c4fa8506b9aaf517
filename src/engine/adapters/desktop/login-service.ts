// One user-level service that runs a command after each login.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { escape as xml } from 'lodash-es';
import { runProgram } from '../programs';

export interface LoginCommand {
  /** The program and its arguments. No shell reads them. */
  words: string[];
  env: Record<string, string>;
}

interface Service {
  file: string;
  content(command: LoginCommand): string | Buffer;
  enable(): Promise<unknown>;
  disable(): Promise<unknown>;
}

const description = "Starts Taskwright's runners for the folders that have active schedules";

export function loginService(
  home: string,
  env: NodeJS.ProcessEnv,
  platform = process.platform,
): Service {
  const user = env.HOME || os.homedir();
  if (platform === 'darwin') return launchd(path.join(user, 'Library', 'LaunchAgents'));
  if (platform === 'win32') return taskScheduler(home, env);
  return systemd(path.join(env.XDG_CONFIG_HOME || path.join(user, '.config'), 'systemd', 'user'));
}

function systemd(folder: string): Service {
  const file = path.join(folder, 'taskwright.service');
  // This is all that `systemctl --user enable` does, and it needs no running session.
  const link = path.join(folder, 'default.target.wants', 'taskwright.service');
  const quoted = (word: string): string => JSON.stringify(word).replaceAll('%', '%%');
  return {
    file,
    content: ({ words, env }) =>
      [
        '[Unit]',
        `Description=${description}`,
        '',
        '[Service]',
        'Type=oneshot',
        '# The runners outlive the command, and would be ended with the service.',
        'RemainAfterExit=yes',
        ...Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`),
        `ExecStart=:${words.map(quoted).join(' ')}`,
        '',
        '[Install]',
        'WantedBy=default.target',
        '',
      ].join('\n'),
    async enable() {
      await fs.promises.mkdir(path.dirname(link), { recursive: true });
      await fs.promises.rm(link, { force: true });
      await fs.promises.symlink(file, link);
    },
    disable: () => fs.promises.rm(link, { force: true }),
  };
}

/** launchd reads its folder at each login, so the file is all that it takes. */
function launchd(folder: string): Service {
  const string = (text: string): string => `<string>${xml(text)}</string>`;
  return {
    file: path.join(folder, 'taskwright.schedules.plist'),
    content: ({ words, env }) => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string('taskwright.schedules')}
  <key>ProgramArguments</key><array>${words.map(string).join('')}</array>
  <key>EnvironmentVariables</key>
  <dict>${Object.entries(env)
    .map(([name, value]) => `<key>${name}</key>${string(value)}`)
    .join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`,
    enable: () => Promise.resolve(),
    disable: () => Promise.resolve(),
  };
}

function taskScheduler(home: string, { USERDOMAIN, USERNAME }: NodeJS.ProcessEnv): Service {
  const file = path.join(home, 'login-task.xml');
  const schtasks = async (...args: string[]): Promise<void> => {
    const { status, stderr } = await runProgram('schtasks', [...args, '/tn', 'Taskwright', '/f']);
    if (status !== 0) throw new Error(`schtasks failed: ${stderr}`);
  };
  return {
    file,
    content({ words, env: { PATH, ...env } }) {
      // A task has no environment of its own, and is given the user's PATH.
      const settings = Object.entries(env).map(([name, value]) => `set "${name}=${value}"&& `);
      const line = `/d /s /c "${settings.join('')}${words.map((word) => `"${word}"`).join(' ')}"`;
      const task = `\uFEFF<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>${xml(description)}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>${xml(`${USERDOMAIN}\\${USERNAME}`)}</UserId></LogonTrigger></Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions><Exec><Command>cmd.exe</Command><Arguments>${xml(line)}</Arguments></Exec></Actions>
</Task>
`;
      return Buffer.from(task, 'utf16le');
    },
    enable: () => schtasks('/create', '/xml', file),
    disable: () => schtasks('/delete'),
  };
}
