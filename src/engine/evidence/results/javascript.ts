import { amount, format, type LineFormat } from './line-format';
import { isFileName, leafOf, nesting } from './tally';

export function nodeSpec(): LineFormat {
  let previous = '';
  return format('node', (tally) => (line) => {
    const [, mark, name = ''] = /^\s*([✔✖]) (.*?)(?: \([\d.]+ms\))?$/.exec(line) ?? [];
    const isPlain = !/\) # |# (SKIP|TODO)$/.test(name);
    if (mark === '✔' && isPlain) tally.passing.add(name);
    // The list at the end has the tests that failed, without their suites.
    if (mark === '✖' && isPlain && previous.startsWith('test at ')) {
      (isFileName(name) ? tally.broken : tally.failing).add(name);
      if (isFileName(name)) tally.failed = Math.max(0, tally.failed - 1);
    }
    previous = line;
    const [, word, digits] = /^ℹ (pass|fail|cancelled|skipped|todo) (\d{1,9})$/.exec(line) ?? [];
    if (!word) return;
    const outcome =
      word === 'pass' ? 'passed' : word === 'skipped' || word === 'todo' ? 'skipped' : 'failed';
    tally.count({ [outcome]: Number(digits) });
    return word === 'todo';
  });
}

export function jest(): LineFormat {
  let file = '';
  let repeating = false;
  return format('jest', (tally) => (line) => {
    const [, result, path = ''] = /^ ?(PASS|FAIL) +(.+?)(?: \([\d.]+ m?s.*\))?$/.exec(line) ?? [];
    if (result) file = result === 'FAIL' ? path : '';
    repeating ||= line === 'Summary of all failing tests';
    const [, name] = (file && !repeating && /^ {2}● (.+)$/.exec(line)) || [];
    if (name === 'Test suite failed to run') tally.broken.add(file);
    else if (name && name !== 'Console') {
      // A test with two errors has two headings.
      const full = file + nesting + name;
      if (tally.failing.all.at(-1) !== full) tally.failing.add(full);
    }
    if (!/^Tests: +.*\d+ total$/.test(line))
      return line.startsWith('No tests found, exiting with code');
    tally.count({
      passed: amount(line, 'passed'),
      failed: amount(line, 'failed'),
      skipped: amount(line, 'skipped|todo'),
    });
    repeating = false;
    return true;
  });
}

export function vitest(): LineFormat {
  return format('vitest', (tally) => (line) => {
    const [, name] = /^ FAIL {2}(.+)$/.exec(line) ?? [];
    if (name?.includes(' > ')) tally.failing.add(name.replaceAll(' > ', nesting));
    else if (name) tally.broken.add(name.replace(/ \[ .*$/, ''));
    if (!/^ +Tests {2}(no tests|\d.*\(\d+\))$/.test(line))
      return line.startsWith('No test files found, exiting with code');
    tally.count({
      passed: amount(line, 'passed'),
      failed: amount(line, 'failed'),
      skipped: amount(line, 'skipped|todo|expected fail'),
    });
    const all = Number(/\((\d+)\)$/.exec(line)?.[1] ?? 0);
    tally.isIncomplete ||= amount(line, 'passed|failed|skipped|todo|expected fail') < all;
    return true;
  });
}

export function mocha(): LineFormat {
  /** The failures that are still to be explained, and the lines of the heading that is being read. */
  let next = 1;
  let last = 0;
  let heading: string[] | undefined;
  return format('mocha', (tally) => (line) => {
    const [, passed] = /^ {2,}[✔✓√] (.*?)(?: \(\d+ms\))?$/.exec(line) ?? [];
    if (passed) tally.passing.add(passed);
    if (next <= last && line.startsWith(`  ${next}) `)) {
      next += 1;
      heading = [];
    }
    if (
      heading &&
      (heading.push(line.replace(/^ {2}\d+\)/, '').trim()) > 20 || line.endsWith(':'))
    ) {
      tally.failing.add(heading.join(nesting).replace(/:$/, ''));
      heading = undefined;
    }
    if (!/^ {2}\d+ (passing \(\w+\)|pending|failing)$/.test(line)) return;
    tally.count({
      passed: amount(line, 'passing'),
      failed: amount(line, 'failing'),
      skipped: amount(line, 'pending'),
    });
    [next, last] = [1, amount(line, 'failing')];
    return line.includes('passing');
  });
}

/** AVA puts a file's name before a title only once there are two files, so the title alone is the name. */
export function ava(): LineFormat {
  /** Each is a title and its error's message. The title stands alone where the failure is explained. */
  const unexplained: string[] = [];
  let isBelowRule = false;
  return format('ava', (tally) => (line) => {
    const [, mark, text = ''] =
      /^ {2}([✔✘]) (?:\[fail\]: )?(.*?)(?: \([\d.]+m?s\))?$/.exec(line) ?? [];
    const [, file] = /^(\S+) exited with a non-zero exit code/.exec(text) ?? [];
    // Once a test has failed, it no longer says how many have passed.
    if (mark === '✔' && !text.startsWith('[expected fail]')) tally.add('passed', text);
    else if (file) tally.broken.add(file);
    else if (line.startsWith('  ✘ [fail]: ') && unexplained.length < 1000) unexplained.push(text);
    isBelowRule ||= line === '  ─';
    if (!isBelowRule) return text.startsWith("Couldn't find any files to test");

    const index = unexplained.findIndex((each) => `  ${each} `.startsWith(`${line} `));
    if (index >= 0 && line.trim()) {
      unexplained.splice(index, 1);
      tally.failing.add(leafOf(line.trim()));
    }
    if (/^ {2}\d+ (tests? (failed|skipped|todo)|known failures?)$/.test(line))
      tally.count({
        failed: amount(line, 'tests? failed'),
        skipped: amount(line, 'tests? skipped|tests? todo|known failures?'),
      });
    return true;
  });
}

export function bun(): LineFormat {
  let file = '';
  let failed = 0;
  let repeating = false;
  return format('bun', (tally) => (line) => {
    if (line.startsWith('bun test v')) [file, failed, repeating] = [' ', 0, false];
    if (!file) return;
    file = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/.exec(line)?.[1] ?? file;
    repeating ||= /^\d+ tests? (failed|skipped|todo):$/.test(line);
    const [, mark, name = ''] =
      /^(\(pass\)|\(fail\)|[✓✗]) (.*?)(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
    if (mark && !repeating) {
      const full = [file, ...name.split(' > ')].join(nesting);
      if (/pass|✓/.test(mark)) tally.passing.add(leafOf(full));
      else {
        tally.add('failed', full);
        failed += 1;
      }
    }
    if (/^ *\d+ (pass|skip|todo)$/.test(line))
      tally.count({ passed: amount(line, 'pass'), skipped: amount(line, 'skip|todo') });
    // A file that does not load counts as a test that fails, and has no line of its own.
    if (/^ *\d+ fail$/.test(line))
      for (; failed < Math.min(amount(line, 'fail'), 1000); failed++)
        tally.broken.add('a test file');
    return /^(Ran \d+ tests? across \d+ files?\.|No tests found!)/.test(line);
  });
}

export function uvu(): LineFormat {
  let file = '';
  let total: number | undefined;
  return format('uvu', (tally) => (line) => {
    if (isFileName(line)) file = line;
    const [, suite, name] = /^ {3}FAIL {2}(?:(.+?) +)?"(.*)"$/.exec(line) ?? [];
    if (name !== undefined)
      tally.failing.add([file, suite?.trim(), name].filter(Boolean).join(nesting));
    const [, word, digits] = /^ {2}(Total|Passed|Skipped): +(\d{1,9})$/.exec(line) ?? [];
    const number = Number(digits);
    if (word === 'Total') total = number;
    if (total === undefined) return;
    if (word === 'Passed') tally.count({ passed: number, failed: Math.max(0, total - number) });
    if (word !== 'Skipped') return;
    tally.count({ skipped: number });
    total = undefined;
    return true;
  });
}

export function playwright(): LineFormat {
  let hasBegun = false;
  let isListingFailures = false;
  const nameIn = (text: string): string => text.replace(/:\d+:\d+ › /, nesting).replace(/ ─*$/, '');
  return format('playwright', (tally) => (line) => {
    hasBegun ||= /^Running \d+ tests? using \d+ workers?/.test(line);
    if (!hasBegun) return line === 'Error: No tests found';
    const [, passed] = /^ {2}(?:✓|ok) +\d+ (.*?)(?: \([\d.]+\w+\))?$/.exec(line) ?? [];
    if (passed) tally.passing.add(leafOf(nameIn(passed)));
    if (isListingFailures && /^ {4}\S/.test(line)) return tally.failing.add(nameIn(line));
    isListingFailures = /^ {2}\d+ failed$/.test(line);
    if (!/^ {2}\d+ (passed \(.*\)|failed|flaky|skipped|did not run|interrupted)$/.test(line))
      return;
    tally.count({
      passed: amount(line, 'passed|flaky'),
      failed: amount(line, 'failed'),
      skipped: amount(line, 'skipped|did not run|interrupted'),
    });
    return true;
  });
}
