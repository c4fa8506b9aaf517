import fs from 'node:fs';
import Mocha from 'mocha';
import { interrupted } from '../interrupt';

/** One suite's work. It travels between processes as JSON, in TASKWRIGHT_SUITE. */
export interface SuiteRun {
  files: string[];
  timeoutMs: number;
  grep?: string;
  /** Receives the counts. It is the only proof of finishing: a killed extension host reports 0. */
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
  const counts = await new Promise((resolve) => {
    const runner = mocha.run((failed) => resolve({ passed: runner.stats?.passes ?? 0, failed }));
    interrupted.addEventListener('abort', () => runner.abort());
  });
  fs.writeFileSync(resultFile, JSON.stringify(counts));
}
