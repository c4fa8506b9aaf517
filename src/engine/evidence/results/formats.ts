import { type Format, isFileName, leafOf, nesting, Tally } from './tally';

// What each runner prints by default, line by line and without colour. test/fixtures/runners has
// samples. The TAP libraries keep every failure and stop at the first report, so TAP is read here too.

export interface LineFormat extends Format {
  read(line: string): void;
}

export const lineFormats: (() => LineFormat)[] = [
  tap,
  nodeSpec,
  jest,
  vitest,
  mocha,
  pytest,
  unittest,
  go,
  cargo,
];

/** `read` returns true for the line that shows a report to be whole. */
function format(
  runner: string,
  reader: (tally: Tally) => (line: string) => boolean | void,
): LineFormat {
  const tally = new Tally(runner);
  const read = reader(tally);
  let whole = false;
  return {
    read: (line) => void (whole = read(line) === true || whole),
    end: () => (whole ? tally : undefined),
  };
}

/** The sum of the numbers before any of these words, as in "2 failed, 1 passed". */
function amount(summary: string, words: string): number {
  const found = summary.matchAll(new RegExp(String.raw`\b(\d{1,9}) (?:${words})\b`, 'g'));
  return [...found].reduce((sum, [, digits]) => sum + Number(digits), 0);
}

function tap(): LineFormat {
  /** By indent: the name of the subtest that is open, and how its own subtests went. */
  const levels: { name?: string; inner?: 'ok' | 'failed' }[] = [];
  /** A test counts once its diagnostics have been read, which may say that it is an empty suite. */
  let pending: Parameters<Tally['add']> | undefined;
  let diagnosticsEnd: string | undefined;
  let begun = false;
  let planned = false;

  return format('tap', (tally) => (line) => {
    if (diagnosticsEnd !== undefined) {
      if (line === diagnosticsEnd || !/^(\s|$)/.test(line)) diagnosticsEnd = undefined;
      else if (pending?.[0] === 'passed' && line.endsWith("type: 'suite'")) pending = undefined;
      if (/^(\s|$)/.test(line)) return;
    } else if (/^ +---$/.test(line)) {
      diagnosticsEnd = line.replace('---', '...');
      return;
    }
    if (pending) tally.add(...pending);
    pending = undefined;

    const [, indent = '', text = ''] = /^((?: {4}){0,20})(.*)$/.exec(line) ?? [];
    const depth = indent.length / 4;
    if (text.startsWith('# Subtest: ')) levels[depth] = { name: text.slice(11) };
    const [point, not, name = '', directive] =
      /^(not )?ok \d+(?: -)? ?(.*?)(?:(?<!\\)# (skip|todo|time=).*)?$/i.exec(text) ?? [];
    if (point) {
      const outcome = directive && directive !== 'time=' ? 'skipped' : not ? 'failed' : 'passed';
      const inner = levels[depth]?.inner;
      const suites = levels.slice(0, depth).flatMap((level) => level.name ?? []);
      // A suite is no test, unless it fails for a reason of its own.
      if (!inner || (outcome === 'failed' && inner === 'ok'))
        pending = [outcome, [...suites, name.trim()].join(nesting)];
      else if (outcome === 'passed') tally.passing.add(name);
      levels.length = depth;
      const parent = depth > 0 ? (levels[depth - 1] ??= {}) : {};
      if (parent.inner !== 'failed') parent.inner = outcome === 'failed' ? 'failed' : 'ok';
    }
    begun ||= point !== undefined || line.startsWith('TAP version ');
    planned ||= /^1\.\.\d+( #.*)?$/.test(line);
    return begun && planned;
  });
}

function nodeSpec(): LineFormat {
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

function jest(): LineFormat {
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

function vitest(): LineFormat {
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
    return true;
  });
}

function mocha(): LineFormat {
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

function pytest(): LineFormat {
  const counted = String.raw`\d+ (?:passed|failed|skipped|deselected|x(?:failed|passed)|errors?|warnings?|reruns?|subtests \w+)`;
  const summary = new RegExp(
    String.raw`^=* ?(?:no tests ran|${counted}(?:, ${counted})*) in [\d.]+(?:s| seconds)\b`,
  );
  let listing = false;
  let unloaded = 0;
  return format('pytest', (tally) => (line) => {
    listing ||= line.includes('= short test summary info =');
    const [, name] = (listing && /^(?:FAILED|ERROR) (.+?)(?: - .*)?$/.exec(line)) || [];
    if (name) (name.includes('::') ? tally.failing : tally.broken).add(name);
    if (name && !name.includes('::')) unloaded += 1;
    if (!summary.test(line)) return;
    const failed = Math.max(0, amount(line, 'failed|errors?') - unloaded);
    tally.count({
      passed: amount(line, 'passed'),
      failed,
      skipped: amount(line, 'skipped|xfailed|xpassed'),
    });
    [listing, unloaded] = [false, 0];
    return true;
  });
}

function unittest(): LineFormat {
  let previous = '';
  let ran: number | undefined;
  let unloaded = 0;
  return format('unittest', (tally) => (line) => {
    const [, test, where = '', variant = ''] =
      (/^={70}$/.test(previous) && /^(?:FAIL|ERROR): (\S+) \((\S+)\)(.*)$/.exec(line)) || [];
    previous = line;
    if (test && where.includes('_FailedTest')) {
      tally.broken.add(test);
      unloaded += 1;
    } else if (test)
      tally.failing.add([where.replace(`.${test}`, '') + variant, test].join(nesting));
    if (/^Ran \d+ tests? in [\d.]+s$/.test(line)) ran = amount(line, 'tests?');
    if (ran === undefined || !/^(OK|FAILED|NO TESTS RAN)\b/.test(line)) return;
    // It gives "failures=2", which is turned round to be read like the others.
    const summary = line.replace(/(\w[\w ]*)=(\d+)/g, '$2 $1');
    const failed = amount(summary, 'failures|errors|unexpected successes');
    const skipped = amount(summary, 'skipped|expected failures');
    tally.count({
      passed: Math.max(0, ran - failed - skipped),
      failed: Math.max(0, failed - unloaded),
      skipped,
    });
    [ran, unloaded] = [undefined, 0];
    return true;
  });
}

/** Only with -v does it count the tests that pass or are skipped. */
function go(): LineFormat {
  let verbose = false;
  return format('go', (tally) => (line) => {
    verbose ||= line.startsWith('=== RUN ');
    const [, result, name = ''] = /^\s*--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line) ?? [];
    if (result) {
      const counted = tally.passed;
      tally.add(result === 'PASS' ? 'passed' : result === 'FAIL' ? 'failed' : 'skipped', name);
      if (counted === undefined) tally.passed = undefined;
    }
    const [, unit, rest = ''] = /^(?:ok {2}|FAIL|\? {3})\t(\S+)\s(.+)$/.exec(line) ?? [];
    if (!unit) return;
    if (/^\[(build|setup) failed\]/.test(rest)) tally.broken.add(unit);
    else if (!verbose && !rest.includes('[no test')) tally.passed = undefined;
    return true;
  });
}

function cargo(): LineFormat {
  return format('cargo', (tally) => (line) => {
    // A doc test is named with its line, which any edit above it moves.
    const [, name = '', result] =
      /^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED)$/.exec(line) ?? [];
    if (result === 'ok') tally.passing.add(leafOf(name));
    if (result === 'FAILED') tally.failing.add(name);
    if (!/^test result: \w+\. \d+ passed;/.test(line)) return;
    tally.count({
      passed: amount(line, 'passed'),
      failed: amount(line, 'failed'),
      skipped: amount(line, 'ignored'),
    });
    return true;
  });
}
