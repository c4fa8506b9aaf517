import { FindingReader } from './findings';
import { lineFormats } from './formats';
import { SignReader } from './signs';
import { detached, type Tally } from './tally';

const failureHeading =
  /^\s*(not ok \d|✖ |● |FAIL[: ] |ERROR: |FAIL \[|--- FAIL|\(fail\) |✗ |---- \S+ stdout|\d+\) )|^_{3,} .* _{3,}$/;
/** Bun, and Go with -v, say why a test failed before they name it. So does Node of a file that does not load. */
const headingBelow = /^\s*(--- FAIL|\(fail\) |✗ |not ok .*\.[cm]?[jt]s$)/;
const opensUnheaded = /^(=== (RUN|CONT|NAME) |\d+ \| |# \w*Error\b)/;
const passHeading = /^\s*(--- PASS|\(pass\) |ok \d)/;
/** Lines that say nothing of why a test failed. */
const noise =
  /^=== |^\s*# Subtest: |^\d+ \| |^error: test run failed|node:internal|node:async_hooks|node_modules|^\s*(duration_ms|failureType|stack|type|generatedMessage):|^[-=.⎯\s]*$|^\s*1\.\.\d+$/;
/** pytest quotes the whole test before it says what went wrong. */
const pytestError = /^E {2}/;
const details = { blocks: 40, lines: 20, width: 200 };

export interface StreamReading {
  tallies: Tally[];
  details: string[];
  findings: string[];
  errors: string[];
  isIncomplete: boolean;
}

/** Reads the lines of one package of a workspace, or those of a whole command. */
export class Stream {
  private readonly formats = lineFormats.map((make) => make());
  private readonly findings = new FindingReader();
  private readonly signs = new SignReader();
  private readonly blocks: string[][] = [];
  private block?: string[];
  private unheaded?: string[];

  read(line: string): void {
    for (const reader of [...this.formats, this.findings, this.signs]) reader.read(line);
    this.keepDetail(line);
  }

  end(): StreamReading {
    // A format may hold a line back until it has seen the next.
    for (const format of this.formats) format.read('');
    const tallies = this.formats.flatMap((format) => format.end() ?? []);
    const ranTests = tallies.some(({ passed = 1, failed }) => passed + failed > 0);
    const findings = this.findings.end({ ranTests });
    return {
      tallies,
      details: this.blocks.map((lines) => lines.join('\n')),
      findings: findings.all,
      errors: this.signs.errors.all,
      isIncomplete:
        this.signs.isIncomplete({ ranTests }) ||
        !findings.complete ||
        tallies.some(({ isIncomplete }) => isIncomplete),
    };
  }

  private keepDetail(line: string): void {
    const text = (): string => detached(line.slice(0, details.width));
    if (failureHeading.test(line)) {
      this.block = [text(), ...(headingBelow.test(line) ? (this.unheaded ?? []) : [])];
      // Runners list their failures first and explain them last, so the earliest give way.
      if (this.blocks.push(this.block) > details.blocks) this.blocks.shift();
      this.unheaded = undefined;
      return;
    }
    if (passHeading.test(line) || line.startsWith('=== ')) this.block = this.unheaded = undefined;
    if (opensUnheaded.test(line)) this.unheaded = [];
    const lines = this.unheaded ?? this.block;
    if (!lines || noise.test(line)) return;
    if (lines.length < details.lines) lines.push(text());
    else if (pytestError.test(line) && !pytestError.test(lines[1] ?? '')) {
      lines.splice(1, 1);
      lines.push(text());
    }
  }
}
