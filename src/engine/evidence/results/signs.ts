// The lines by which a runner says that it stopped early, or that something failed outside its tests.

import { Names } from './tally';

const stops = [
  /^Test Suites: .*\d+ of \d+ total$/,
  /^!+ (stopping after \d+ failures|Interrupted: |xdist\.dsession\.Interrupted)/,
  /^ {2}`--fail-fast` is on\.|^ {2}✘ Timed out while running tests/,
  /^(Bailed out after \d+ failure|Bail out!|Exiting early before testing is finished)/,
  /^(Testing stopped early after \d+ maximum|Timed out waiting \S+ for the test suite)/,
  /^(panic|fatal error): |^\s+process didn't exit successfully: .*\(signal: /,
  /ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL/,
  // After a syntax error, or too many others, a compiler leaves the rest unchecked.
  /errors prevented further checking|: too many errors$| error TS1(00\d|1[0-6]\d): /,
];

const errors = [
  /^ {2}((?:Unhandled rejection|Uncaught exception) in \S+)$/,
  /^# (Unhandled error between tests)$/,
  /^[#ℹ] (?:Error|Warning): (.* generated asynchronous activity after the test ended)/,
  /^ {2}● +(Cannot log after tests are done)/,
  /^(?:Jest|ERROR): (.*(?:threshold.* not met|does not meet .*threshold).*)$/,
  /^(FAIL Required test coverage)/,
  /^(FAIL\t\S+)\t[\d.]+s$/,
  /^error: ((?:doc)?test failed, to rerun .*)$/,
];
const aboveError = /^⎯+ (Unhandled (Rejection|Error)|Uncaught Exception) ⎯+$/;
const errorCount = /^ {2}(\d{1,2}) errors? (?:was|were) not a part of any test/;

/** A package manager prints a script before it runs it. */
const echoedChain = /^[>$] .*&&/;
const testsThenMore = /\b(jest|vitest|mocha|ava|uvu|tape?|test)\b.*&&/;

export class SignReader {
  readonly errors = new Names(20_000);
  private hasStopped = false;
  private chain: 'none' | 'ends-with-tests' | 'goes-on' = 'none';
  private previous = '';

  read(line: string): void {
    this.hasStopped ||= stops.some((pattern) => pattern.test(line));
    if (echoedChain.test(line) && this.chain !== 'goes-on')
      this.chain = testsThenMore.test(line) ? 'goes-on' : 'ends-with-tests';
    const error = aboveError.test(this.previous)
      ? `Unhandled ${line}`
      : errors.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
    // Line numbers and percentages move with any edit.
    if (error) this.errors.add(error.replace(/:\d+:\d+| ?\(?[\d.]+%\)?/g, '').replace('\t', ' '));
    for (let left = Number(errorCount.exec(line)?.[1] ?? 0); left > 0; left--)
      this.errors.add('An error that is not a part of any test');
    this.previous = line;
  }

  /** Whether a run that failed may have left something out. */
  isIncomplete({ ranTests }: { ranTests: boolean }): boolean {
    const isMidChain = this.chain === 'goes-on' || (this.chain !== 'none' && !ranTests);
    return this.hasStopped || isMidChain || !this.errors.complete;
  }
}
