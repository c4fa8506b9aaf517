// One user-level service that runs a command after each login.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { escape as xml } from 'lodash-es';
import { runProgram } from '../programs';
import { batchFile } from './batch-file';
import { outputFiles } from './login-output';

export interface LoginCommand {
  node: string;
  /** Each reaches Node as it is. */
  args: string[];
  env: Record<string, string>;
}

interface Service {
  /** What the system reads. */
  file: string;
  content(command: LoginCommand): string | Buffer;
  /** A second file that holds the command, where the first cannot. */
  script?: { file: string; content(command: LoginCommand): string };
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
  if (platform === 'darwin') return launchd(home, path.join(user, 'Library', 'LaunchAgents'));
  if (platform === 'win32') return taskScheduler(home, env);
  return systemd(
    home,
    path.join(env.XDG_CONFIG_HOME || path.join(user, '.config'), 'systemd', 'user'),
  );
}

/**
 * Runs the command through sh, which keeps what it prints even if Node cannot start. This Node may go
 * with an update of the editor or of a version manager, and then the one on PATH takes its place.
 */
function shellWords(home: string, { node, args }: LoginCommand): string[] {
  const script =
    'exec >"$1" 2>"$2"; node=$3; shift 3; [ -x "$node" ] || node=node; exec "$node" "$@"';
  const outputs = [outputFiles.result, outputFiles.log].map((name) => path.join(home, name));
  return ['/bin/sh', '-c', script, 'taskwright', ...outputs, node, ...args];
}

function systemd(home: string, folder: string): Service {
  const file = path.join(folder, 'taskwright.service');
  // This is all that `systemctl --user enable` does, and it needs no running session.
  const link = path.join(folder, 'default.target.wants', 'taskwright.service');
  const quoted = (word: string): string => JSON.stringify(word).replaceAll('%', '%%');
  return {
    file,
    content: (command) =>
      [
        '[Unit]',
        `Description=${description}`,
        '',
        '[Service]',
        'Type=oneshot',
        '# The runners outlive the command, and would be ended with the service.',
        'RemainAfterExit=yes',
        ...Object.entries(command.env).map(
          ([name, value]) => `Environment=${quoted(`${name}=${value}`)}`,
        ),
        `ExecStart=:${shellWords(home, command).map(quoted).join(' ')}`,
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
function launchd(home: string, folder: string): Service {
  const string = (text: string): string => `<string>${xml(text)}</string>`;
  return {
    file: path.join(folder, 'taskwright.schedules.plist'),
    content: (command) => `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string('taskwright.schedules')}
  <key>ProgramArguments</key><array>${shellWords(home, command).map(string).join('')}</array>
  <key>EnvironmentVariables</key>
  <dict>${Object.entries(command.env)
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

/**
 * Priority 4 is the lowest at which the processor, the disk and memory all treat the runners as
 * usual. conhost gives cmd.exe a console with no window. It also rewrites the quotes in its
 * arguments, so the command is in a batch file whose name needs none.
 */
function taskScheduler(home: string, user: NodeJS.ProcessEnv): Service {
  const { USERDOMAIN, USERNAME } = user;
  const script = 'login-task.cmd';
  const file = path.join(home, 'login-task.xml');
  const schtasks = async (...args: string[]): Promise<void> => {
    const { status, stderr } = await runProgram('schtasks', [...args, '/tn', 'Taskwright', '/f']);
    if (status !== 0) throw new Error(`schtasks failed: ${stderr}`);
  };
  return {
    file,
    script: {
      file: path.join(home, script),
      // A task is given the user's own PATH.
      content: ({ node, args, env: { PATH, ...variables } }) =>
        batchFile(
          {
            comment: description,
            words: [node, ...args],
            variables,
            tail: `>${outputFiles.result} 2>${outputFiles.log}`,
          },
          user,
        ),
    },
    content() {
      const task = `\uFEFF<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>${xml(description)}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><UserId>${xml(`${USERDOMAIN}\\${USERNAME}`)}</UserId></LogonTrigger></Triggers>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>4</Priority>
  </Settings>
  <Actions>
    <Exec>
      <Command>%SystemRoot%\\System32\\conhost.exe</Command>
      <Arguments>--headless cmd.exe /d /c .\\${script}</Arguments>
      <WorkingDirectory>${xml(home)}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
`;
      return Buffer.from(task, 'utf16le');
    },
    enable: () => schtasks('/create', '/xml', file),
    disable: () => schtasks('/delete'),
  };
}
