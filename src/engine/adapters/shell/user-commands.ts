import type { ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { throttle } from 'lodash-es';
import { AwakeTimer } from '../../base/clock';
import { tail } from '../../base/limits';
import { shorten } from '../../base/prose';
import { ResultReader } from '../../evidence/results/reader';
import type { Exit } from '../../model/evidence';
import type { Processes, RunUserCommand } from '../../model/ports';
import type { Process } from '../../model/task';
import { startProgram } from '../programs';
import { moveInto, relocator } from '../relocation';
import { readingWithoutSecrets, withoutSecrets } from '../secrets';
import {
  endMarked,
  endMarkedGently,
  findMarked,
  type Marked,
  ownerVariable,
  topmost,
} from '../process-marks';
import { systemClock } from '../system-clock';
import { environmentFor } from './environment';
import { launchOnUnix, launchOnWindows } from './launch';
import { PytestReport } from './pytest-report';

const outputMs = 250;
/** Marks one run, so that a child that has left its process group ends with a run that is cut. */
const runVariable = 'TASKWRIGHT_RUN';

export function systemProcesses(env: NodeJS.ProcessEnv): Processes {
  const shown = ({ pid, command }: Marked): Process => ({
    pid,
    command: shorten(withoutSecrets(command, env), 200),
  });
  return {
    of: (owners) =>
      topmost(findMarked(ownerVariable, owners)).map((each) => ({
        ...shown(each),
        owner: each.mark,
      })),
    end: async (owners) => topmost(await endMarkedGently(ownerVariable, owners)).map(shown),
  };
}

export function userCommandRunner(
  inherited: NodeJS.ProcessEnv,
  platform = process.platform,
): RunUserCommand {
  const isWindows = platform === 'win32';
  return (written, run) =>
    new Promise((resolve) => {
      const { directory, timeoutMs, signal, isCheck, task, onOutput, launcher } = run;
      // A set-up command may well fetch something from the user's folder, but a check must not look there.
      const move = isCheck && moveInto(directory);
      const command = move ? relocator(move)(written) : written;
      const env = environmentFor(run, inherited);
      const launch = (isWindows ? launchOnWindows : launchOnUnix)(command, run, env);
      if (!launch)
        return resolve({
          exit: 126,
          output: `A check with a pipe needs ${isWindows ? 'PowerShell or bash' : 'bash or zsh'}, or its failure would be hidden. Remove the pipe.`,
        });
      const marks = { [ownerVariable]: task, [runVariable]: randomUUID() };
      const report = run.asksPytest ? new PytestReport(env) : undefined;
      const child = startProgram(launch.program, launch.args, {
        cwd: directory,
        env: { ...env, ...launcher?.env, ...launch.variables, ...marks, ...report?.variables },
        // On Windows it would leave the job that ends it with the runner, and its children would open consoles.
        detached: !isWindows,
      });
      // Elsewhere the pipe belongs to the watcher, and the command reads from /dev/null.
      if (isWindows) child.stdin?.end();
      let output = '';
      const reader = new ResultReader();
      let cut: Exit | undefined;
      const end = (exit: Exit): void => {
        cut ??= exit;
        kill(child);
        endMarked(runVariable, [marks[runVariable]]);
      };
      const showOutput = throttle(() => onOutput?.(withoutSecrets(output, env)), outputMs);
      const onAbort = (): void => end('interrupted');
      const timer = new AwakeTimer(systemClock, timeoutMs, () => end('timed-out'));
      signal.addEventListener('abort', onAbort);
      if (signal.aborted) onAbort();
      for (const stream of [child.stdout, child.stderr]) {
        stream?.setEncoding('utf8').on('data', (chunk: string) => {
          output = tail(output + chunk);
          reader.write(chunk);
          showOutput();
        });
      }
      child.on('error', (error) => (output += error.message));
      child.on('close', (code) => {
        const { hasSlept } = timer;
        timer.cancel();
        showOutput.cancel();
        signal.removeEventListener('abort', onAbort);
        const reading = report?.addTo(reader.end()) ?? reader.end();
        resolve({
          exit: cut ?? code ?? 'interrupted',
          output: withoutSecrets(output, env),
          ...readingWithoutSecrets(reading, env),
          ...(hasSlept && { hasSlept }),
        });
      });
    });
}

function kill(child: ChildProcess): void {
  // Windows ends the job with PowerShell. `/t` is for a machine whose policy has allowed no job.
  if (process.platform === 'win32')
    startProgram('taskkill', ['/pid', String(child.pid), '/t', '/f']);
  else child.stdin?.destroy();
  // A process that left the group could hold these open for ever.
  child.stdout?.destroy();
  child.stderr?.destroy();
}
