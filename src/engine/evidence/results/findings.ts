import { Names } from './tally';

const room = 200_000;
const file = String.raw`((?:[A-Za-z]:)?[^\s:()][^:()]{0,300}?\.\w{1,10})`;

/** `file:line: message`, `file:line:column - message` and `file(line,column): message`. */
const oneLine = new RegExp(
  String.raw`^\s*(?:\[\w+\] |vet: )?${file}(?::\d+(?::\d+)?(?::| -|(?= lint/))|\(\d+(?:,\d+)?\):) (\S.*)$`,
);
/** A message that no test runner's traceback has. */
const withRule = /^(error|warning|fatal error)\b|^[A-Z]{1,5}\d{3,4}\b|^lint\//;
/** ESLint and Stylelint name a file once, above its findings. */
const heading = new RegExp(`^${file}$`);
const belowHeading = /^\s+\d+:\d+\s+((?:error|warning|[✖⚠])\s.*)$/;
/** Rust and Ruff name the place below the message. */
const pointer = new RegExp(String.raw`^\s*--> ${file}:\d+:\d+$`);

/** Reads what linters and compilers find. A finding has its file, rule and message, and no line number. */
export class FindingReader {
  private readonly certain = new Names(room);
  /** These also have the findings that could be lines of a test's traceback. */
  private readonly all = new Names(room);
  private file = '';
  private previous = '';

  read(line: string): void {
    const { previous } = this;
    this.previous = line;
    if (heading.test(line)) this.file = line;
    const [, listed] = belowHeading.exec(line) ?? [];
    if (listed && this.file) return this.add(this.file, listed, true);
    const [, pointedAt] = pointer.exec(line) ?? [];
    if (pointedAt) return this.add(pointedAt, previous, true);
    const [, named, message] = oneLine.exec(line) ?? [];
    if (named && message && !/^at /.test(named)) this.add(named, message, withRule.test(message));
  }

  end({ ranTests }: { ranTests: boolean }): Names {
    return ranTests ? this.certain : this.all;
  }

  private add(name: string, message: string, isCertain: boolean): void {
    if (/^(note|help)\b/.test(message)) return;
    const text = message.replace(/\s+/g, ' ').replace(/\b(lines? )\d+( column \d+)?/g, '$1…');
    const finding = `${name.replace(/^\.\//, '')}: ${text}`;
    this.all.add(finding);
    // A build whose tests ran has not failed for its warnings.
    if (isCertain && !/^warning\b/.test(text)) this.certain.add(finding);
  }
}
