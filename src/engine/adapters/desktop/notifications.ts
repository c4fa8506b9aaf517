import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { escape } from 'lodash-es';
import { shorten } from '../../base/prose';
import { startProgram } from '../programs';

const timeout = 30_000;

interface Program {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

const toast = `
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$xml = $manager::GetTemplateContent('ToastText02')
$xml.GetElementsByTagName('text').Item(0).InnerText = $env:TASKWRIGHT_TITLE
$xml.GetElementsByTagName('text').Item(1).InnerText = $env:TASKWRIGHT_BODY
$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe').Show($xml)`;

/** The text is never part of a script. */
export function desktopProgram(title: string, body: string, platform = process.platform): Program {
  if (platform === 'win32') {
    const env = { TASKWRIGHT_TITLE: title, TASKWRIGHT_BODY: body };
    return { command: 'powershell', args: ['-NoProfile', '-Command', toast], env };
  }
  if (platform === 'darwin') {
    const script = [
      'on run argv',
      'display notification (item 2 of argv) with title (item 1 of argv)',
      'end run',
    ];
    return { command: 'osascript', args: [...script.flatMap((line) => ['-e', line]), title, body] };
  }
  // The body is markup, and GNOME knows only the named entities. Before that, notify-send itself
  // reads a backslash as the start of an escape. Neither happens to the title.
  const plain = body.replace(/[&<>]/g, escape).replaceAll('\\', '\\\\');
  return { command: 'notify-send', args: ['--app-name=Taskwright', '--', title, plain] };
}

/** Rejects where the system has no notifications. */
export async function notifyDesktop(
  title: string,
  body: string,
  inherited: NodeJS.ProcessEnv,
): Promise<void> {
  const { command, args, env } = desktopProgram(title, body);
  const options = { env: { ...inherited, ...env }, timeout };
  await once(startProgram(command, args, { ...options, stdio: 'ignore' }), 'exit');
}

/** Runs a command that the user wrote, with `input` on its standard input. */
export async function runNotifyCommand(
  command: string,
  input: string,
  { cwd, env }: { cwd: string; env: NodeJS.ProcessEnv },
): Promise<void> {
  const child = startProgram(command, [], {
    cwd,
    env: { ...env, ELECTRON_RUN_AS_NODE: undefined },
    shell: true,
    stdio: ['pipe', 'ignore', 'pipe'],
    timeout,
    killSignal: 'SIGKILL',
  });
  child.stdin?.end(input);
  const said = text(child.stderr as Readable).catch(() => '');
  await once(child, 'exit');
  // What the command left in the background could hold its output open for ever.
  const giveUp = setTimeout(() => child.stderr?.destroy(), 1000);
  const errors = await said;
  clearTimeout(giveUp);
  if (child.exitCode === 0) return;
  const how = child.killed ? 'took over 30 seconds' : `ended with ${child.exitCode}`;
  throw new Error(`It ${how}. ${shorten(errors, 300)}`.trim());
}
