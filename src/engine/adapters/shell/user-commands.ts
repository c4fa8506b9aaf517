import { type ChildProcess, spawn } from 'node:child_process';
import { tail } from '../../base/limits';
import type { RunUserCommand } from '../../model/ports';
import type { Exit } from '../../model/runtime';
import { withoutSecrets } from '../opencode/actions';

// The watcher ends the whole process group when its pipe closes, which also happens if we are killed.
const watched =
  'exec 3<&0 </dev/null; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & "$0" -c "$1" 3<&-';

export function userCommandRunner(env: NodeJS.ProcessEnv): RunUserCommand {
  return (command, { directory, timeoutMs, signal }) =>
    new Promise((resolve) => {
      const options = { cwd: directory, env, windowsHide: true };
      const child =
        process.platform === 'win32'
          ? spawn(command, { ...options, shell: true })
          : spawn('/bin/sh', ['-c', watched, env.SHELL || '/bin/sh', command], {
              ...options,
              detached: true,
            });
      let output = '';
      let cut: Exit | undefined;
      const end = (exit: Exit): void => {
        cut ??= exit;
        kill(child);
      };
      const onAbort = (): void => end('interrupted');
      const timer = setTimeout(end, timeoutMs, 'timed-out');
      signal.addEventListener('abort', onAbort);
      if (signal.aborted) onAbort();
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding('utf8').on('data', (chunk: string) => (output = tail(output + chunk)));
      }
      child.on('error', (error) => (output += error.message));
      child.on('close', (code) => {
        clearTimeout(timer);
        signal.removeEventListener('abort', onAbort);
        resolve({ exit: cut ?? code ?? 'interrupted', output: withoutSecrets(output, env) });
      });
    });
}

function kill(child: ChildProcess): void {
  if (process.platform === 'win32') spawn('taskkill', ['/pid', String(child.pid), '/t', '/f']);
  else child.stdin?.destroy();
  // A process that left the group could hold these open for ever.
  child.stdout?.destroy();
  child.stderr?.destroy();
}
