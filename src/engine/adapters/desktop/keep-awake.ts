import type { ChildProcess } from 'node:child_process';
import type { Log } from '../../model/ports';
import { startProgram } from '../programs';

/** ES_CONTINUOUS and ES_SYSTEM_REQUIRED: the display may turn off, and the machine stays awake. */
const onWindows = [
  `$api = Add-Type -PassThru -Name Power -MemberDefinition '[DllImport("kernel32")] public static extern uint SetThreadExecutionState(uint state);'`,
  '[void] $api::SetThreadExecutionState(2147483649)',
  '[void] [Console]::In.ReadToEnd()',
].join('; ');

/** Each of these holds off idle sleep until its standard input closes, as it also does if the runner is killed. */
export function inhibitorOn(platform: NodeJS.Platform): [program: string, args: string[]] {
  if (platform === 'darwin') return ['caffeinate', ['-i', 'cat']];
  if (platform === 'win32') {
    const encoded = Buffer.from(onWindows, 'utf16le').toString('base64');
    return ['powershell', ['-NoProfile', '-NonInteractive', '-EncodedCommand', encoded]];
  }
  const about = ['--who=Taskwright', '--why=Tasks are at work'];
  return ['systemd-inhibit', ['--what=idle', '--mode=block', ...about, 'cat']];
}

/** Keeps the machine from idle sleep. A closed lid, or sleep that the user asks for, still puts it to sleep. */
export class KeepAwake {
  private inhibitor?: ChildProcess;
  private hasWarned = false;

  constructor(
    private readonly env: () => NodeJS.ProcessEnv,
    private readonly log: Log,
  ) {}

  /** An inhibitor that fails is not started again until the next time that one is wanted. */
  set(isWanted: boolean): void {
    if (isWanted) return void (this.inhibitor ??= this.start());
    this.inhibitor?.stdin?.end();
    this.inhibitor = undefined;
  }

  private start(): ChildProcess {
    const [program, args] = inhibitorOn(process.platform);
    const child = startProgram(program, args, {
      env: this.env(),
      stdio: ['pipe', 'ignore', 'ignore'],
      windowsHide: true,
    });
    const warn = (): void => {
      if (!this.hasWarned)
        this.log.warn(`${program} does not work here, so the machine may sleep while tasks work.`);
      this.hasWarned = true;
    };
    child.stdin?.on('error', () => {});
    return child.on('error', warn).on('exit', (status) => status && warn());
  }
}
