// The operating systems' sandboxes.

import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import type { SandboxLack } from '../../model/sandbox';
import { sandboxVariable } from '../process-marks';
import { readFile } from '../system';
import type { Rule } from './rules';

export interface SystemSandbox {
  /** The words to put before a command. */
  prefix(rules: Rule[]): string[];
  /** Matches what a program prints when its write is refused. */
  sign: RegExp;
  /** Explains what the program printed when it did not work. */
  lackOf(said: string): SandboxLack;
}

export function systemSandbox(
  platform: NodeJS.Platform,
  searchPath: string,
): SystemSandbox | SandboxLack {
  if (platform === 'darwin') return seatbelt;
  if (platform !== 'linux')
    return {
      cause: `Taskwright has no sandbox for ${platform === 'win32' ? 'Windows' : platform}.`,
      remedy: 'To get a sandbox, work in WSL 2 or in a Linux virtual machine.',
    };
  const program = which.sync('bwrap', { path: searchPath, nothrow: true });
  return program
    ? bubblewrap(program)
    : { cause: 'bubblewrap is not installed.', remedy: `Install it: \`${installCommand()}\`.` };
}

/**
 * A single file that is mounted cannot be replaced or deleted, and is then said to be busy. Node's
 * recursive mkdir reports the folder that it could not create as missing.
 */
export const linuxSign =
  /read-only file system|(device or )?resource busy|no such file or directory(?=, mkdir)/i;

/** With one of these, root could undo the sandbox or get around it. */
const droppedCapabilities = ['SYS_ADMIN', 'SYS_PTRACE', 'SYS_MODULE', 'DAC_READ_SEARCH', 'MKNOD'];

/**
 * Only the mounts are the command's own. With the machine's network and process ids, a server outlives
 * the command that started it, and Stop can find it. A browser's own sandbox needs a writable /proc.
 */
function bubblewrap(program: string): SystemSandbox {
  return {
    prefix: (rules) => [
      program,
      ...['--ro-bind', '/', '/'],
      ...rules.flatMap(({ path: file, access }) =>
        fs.existsSync(file)
          ? [access === 'writable' ? '--bind-try' : '--ro-bind-try', file, file]
          : [],
      ),
      ...['--dev-bind', '/dev', '/dev', '--bind', '/proc', '/proc'],
      ...droppedCapabilities.flatMap((name) => ['--cap-drop', `CAP_${name}`]),
      ...['--setenv', sandboxVariable, 'bubblewrap', '--'],
    ],
    sign: linuxSign,
    lackOf: (said) => ({
      cause: `bubblewrap cannot run here: ${said}`,
      remedy: remedyForNamespaces((name) => readFile('/proc/sys', name)?.trim(), program),
    }),
  };
}

/** `setting` reads one of the kernel's settings. */
export function remedyForNamespaces(
  setting: (name: string) => string | undefined,
  program: string,
): string {
  const change = (assignment: string): string =>
    `run \`sudo sysctl -w ${assignment}\`, and put that setting in a file in /etc/sysctl.d to keep it.`;
  if (setting('kernel/apparmor_restrict_unprivileged_userns') === '1')
    return `AppArmor restricts user namespaces, as on Ubuntu 24.04. Give ${program} an AppArmor profile with the rule \`userns,\`, or ${change('kernel.apparmor_restrict_unprivileged_userns=0')}`;
  if (setting('kernel/unprivileged_userns_clone') === '0')
    return `User namespaces are turned off. To turn them on, ${change('kernel.unprivileged_userns_clone=1')}`;
  if (setting('user/max_user_namespaces') === '0')
    return `User namespaces are turned off. To turn them on, ${change('user.max_user_namespaces=10000')}`;
  return 'bubblewrap needs to create namespaces, which a container usually forbids. Start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined` and as a user other than root. If the container is your sandbox, set `sandbox` to "off".';
}

const installers = {
  'apt-get': 'sudo apt-get install bubblewrap',
  dnf: 'sudo dnf install bubblewrap',
  pacman: 'sudo pacman -S bubblewrap',
  zypper: 'sudo zypper install bubblewrap',
  apk: 'sudo apk add bubblewrap',
};

function installCommand(): string {
  const folders = ['/usr/bin', '/sbin'].join(path.delimiter);
  const [, command = installers['apt-get']] =
    Object.entries(installers).find(([name]) =>
      which.sync(name, { path: folders, nothrow: true }),
    ) ?? [];
  return command;
}

/** The paths are parameters, so that no name needs quoting. The last rule that matches counts. */
const seatbelt: SystemSandbox = {
  prefix: (rules) => [
    '/usr/bin/sandbox-exec',
    '-p',
    [
      '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))',
      // ps is setuid, and no such program starts in a sandbox.
      '(allow process-exec (literal "/bin/ps") (with no-sandbox))',
      ...rules.map(
        ({ access }, index) =>
          `(${access === 'writable' ? 'allow' : 'deny'} file-write* (subpath (param "P${index}")))`,
      ),
    ].join('\n'),
    ...rules.flatMap(({ path: file }, index) => ['-D', `P${index}=${file}`]),
    '--',
  ],
  sign: /operation not permitted/i,
  lackOf: (said) => ({
    cause: `Seatbelt cannot run here: ${said}`,
    remedy:
      'One sandbox cannot start inside another. Run `taskwright runner stop`, and start Taskwright from a terminal or an editor that is not sandboxed.',
  }),
};
