import { amount, format, type LineFormat } from './line-format';
import { leafOf, nesting } from './tally';

/** Only with -v does it count the tests that pass or are skipped. */
export function go(): LineFormat {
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

export function cargo(): LineFormat {
  return format('cargo', (tally) => (line) => {
    // A doc test is named with its line, which any edit above it moves.
    const [, name = '', result] =
      /^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED)$/.exec(line) ?? [];
    if (result === 'ok') tally.passing.add(leafOf(name));
    if (result === 'FAILED') tally.failing.add(name);
    // Only with --no-fail-fast does it go on to the other targets, and then it counts those that failed.
    if (/^error: (doc)?test failed, to rerun/.test(line)) tally.isIncomplete = true;
    if (/^error: \d+ targets? failed:/.test(line)) tally.isIncomplete = false;
    if (!/^test result: \w+\. \d+ passed;/.test(line)) return;
    tally.count({
      passed: amount(line, 'passed'),
      failed: amount(line, 'failed'),
      skipped: amount(line, 'ignored'),
    });
    return true;
  });
}

export function nextest(): LineFormat {
  let isBelowSummary = false;
  return format('nextest', (tally) => (line) => {
    const [, status, binary = '', name = ''] =
      /^ +(?:TRY \d+ )?([A-Z-]+) \[ *[\d.]+s\] (?:\([ \d/─]+\) )?(\S+) (\S+)$/.exec(line) ?? [];
    if (status === 'PASS' || status === 'LEAK') tally.passing.add(leafOf(name));
    else if (status && status !== 'SKIP' && isBelowSummary)
      tally.failing.add(binary + nesting + name);
    if (/^ +Starting \d+ tests? across/.test(line)) isBelowSummary = false;
    if (!/^ +Summary \[ *[\d.]+s\] [\d/]+ tests? run: /.test(line)) return;
    tally.count({
      passed: amount(line, 'passed'),
      failed: amount(line, 'failed|exec failed|timed out'),
      skipped: amount(line, 'skipped'),
    });
    tally.isIncomplete ||= line.includes('/');
    return (isBelowSummary = true);
  });
}
