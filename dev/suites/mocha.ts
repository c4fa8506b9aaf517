import fs from 'node:fs';
import Mocha from 'mocha';
import { interrupted } from '../interrupt';

/** One suite's work. It travels between processes as JSON, in TASKWRIGHT_SUITE. */
export interface SuiteRun {
  files: string[];
  timeoutMs: number;
  grep?: string;
  /** Receives the results. It is the only proof of finishing: a killed extension host reports 0. */
  resultFile: string;
  /** Receives the report of a suite that has no terminal. */
  reportFile: string;
  launcher: 'node' | 'code-server' | 'desktop';
}

export function requestedRun(): SuiteRun {
  const request = process.env.TASKWRIGHT_SUITE;
  if (!request) throw new Error('Run the suites with `npm test`.');
  return JSON.parse(request);
}

export async function runMocha(
  { files, timeoutMs, grep, resultFile }: SuiteRun,
  log = console.log,
) {
  Mocha.reporters.Base.consoleLog = log;
  const mocha = new Mocha({
    timeout: timeoutMs,
    slow: 5_000,
    forbidOnly: true,
    forbidPending: true,
  });
  if (grep) mocha.grep(grep);
  for (const file of files) mocha.addFile(file);
  const failures: string[] = [];
  const passed = await new Promise((resolve) => {
    const runner = mocha.run(() => resolve(runner.stats?.passes ?? 0));
    runner.on('fail', (test, error) => failures.push(`${test.fullTitle()}\n${gist(error)}`));
    interrupted.addEventListener('abort', () => runner.abort());
  });
  fs.writeFileSync(resultFile, JSON.stringify({ passed, failures }));
}

/** An error's first lines, and where in the tests it arose. */
function gist(error: Error) {
  const said = String(error.message).slice(0, 600).split('\n').filter(Boolean).slice(0, 12);
  const places = error.stack?.split('\n').filter((line) => /^\s+at .*\.test\.ts:/.test(line));
  return [...said, ...(places ?? [])].map((line) => `  ${line.trim()}`).join('\n');
}
