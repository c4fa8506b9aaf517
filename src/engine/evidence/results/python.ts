import { amount, format, type LineFormat } from './line-format';
import { leafOf, nesting, Tally } from './tally';

const counted = String.raw`\d+ (?:passed|failed|skipped|deselected|x(?:failed|passed)|errors?|warnings?|reruns?|subtests \w+)`;
const pytestSummary = new RegExp(
  String.raw`^=* ?(?:no tests ran|${counted}(?:, ${counted})*) in [\d.]+(?:s| seconds)\b`,
);

/** One run of pytest. `-rs` leaves failures out of the short summary, and `-qq` prints no counts. */
class PytestRun {
  /** The failures as the short summary names them, and as the headings of their tracebacks do. */
  private readonly listed = new Tally('pytest');
  private readonly headed = new Tally('pytest');
  private readonly marks = { passed: 0, failed: 0, skipped: 0 };
  private section = '';
  hasEnded = false;

  read(line: string): void {
    this.section = /^=+ (.+) =+$/.exec(line)?.[1] ?? this.section;
    const [, marks] = /^(?:\S+\.py )?([.FEsxXu,-]*) +\[ *\d+%\]$/.exec(line) ?? [];
    for (const mark of marks ?? '') {
      if (mark === '.') this.marks.passed += 1;
      else if (/[FEu]/.test(mark)) this.marks.failed += 1;
      else if (/[sxX]/.test(mark)) this.marks.skipped += 1;
    }
    this.hasEnded ||= marks !== undefined && line.endsWith('[100%]');
    if (this.section === 'short test summary info') this.readListed(line);
    else if (/^(FAILURES|ERRORS)$/.test(this.section)) this.readHeading(line);
  }

  addTo(tally: Tally, summary?: string): void {
    const { listed, headed, marks } = this;
    const size = ({ failing, broken }: Tally): number => failing.all.length + broken.all.length;
    const { failing, broken } = size(listed) >= size(headed) ? listed : headed;
    for (const name of failing.all) tally.failing.add(name);
    for (const name of broken.all) tally.broken.add(name);
    if (summary === undefined)
      return tally.count({ ...marks, failed: Math.max(marks.failed, failing.all.length) });
    tally.count({
      passed: amount(summary, 'passed'),
      failed: Math.max(0, amount(summary, 'failed|errors?|subtests failed') - broken.all.length),
      skipped: amount(summary, 'skipped|xfailed|xpassed'),
    });
  }

  private readListed(line: string): void {
    const [, subtest = '', name] =
      /^(?:FAILED|ERROR|SUBFAIL(?:ED)? ?([[(].*?[\])])?) (\S+?\.\w+(?:::.+?)?|\S+)(?: - .*)?$/.exec(
        line,
      ) ?? [];
    if (!name) return;
    this.hasEnded = true;
    if (name.includes('::')) this.listed.failing.add(`${name} ${subtest}`);
    else this.listed.broken.add(name);
  }

  private readHeading(line: string): void {
    const [, unloaded, name] =
      /^_+ (?:(ERROR collecting )|ERROR at \w+ of )?([^_ ].*|_\S.*) _+$/.exec(line) ?? [];
    if (!name) return;
    if (unloaded) this.headed.broken.add(name);
    else this.headed.failing.add(name.replace(/^(\w+)\./, '$1::'));
  }
}

export function pytest(): LineFormat {
  const tally = new Tally('pytest');
  let run = new PytestRun();
  let isWhole = false;
  return {
    read(line) {
      const [, passed] = /^(\S+::.+?) PASSED(?: +\[ *\d+%\])?$/.exec(line) ?? [];
      if (passed) tally.passing.add(leafOf(passed));
      if (!pytestSummary.test(line)) return run.read(line);
      run.addTo(tally, line);
      [run, isWhole] = [new PytestRun(), true];
    },
    end() {
      if (run.hasEnded) run.addTo(tally);
      return isWhole || run.hasEnded ? tally : undefined;
    },
  };
}

export function unittest(): LineFormat {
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
