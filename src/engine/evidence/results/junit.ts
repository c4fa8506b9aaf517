import sax from 'sax';
import { type Format, isFileName, nesting, Tally } from './tally';

const deepest = 100;

/** JUnit XML that a command prints. */
export class JUnitFormat implements Format {
  private readonly tally = new Tally('junit');
  private parser?: sax.SAXParser;
  private readonly suites: string[] = [];
  private test?: { name: string; outcome: 'passed' | 'failed' | 'skipped'; loaded: boolean };
  private depth = 0;
  private whole = false;

  static opensIn(line: string): boolean {
    return /^\s*(<\?xml[^>]*>\s*)?<testsuites?[\s>]/.test(line);
  }

  get isOpen(): boolean {
    return this.parser !== undefined;
  }

  write(text: string): void {
    (this.parser ??= this.begin()).write(text);
  }

  end(): Tally | undefined {
    return this.whole && !this.isOpen ? this.tally : undefined;
  }

  private begin(): sax.SAXParser {
    const parser = sax.parser(false, { lowercase: true });
    const whileOpen =
      <T>(handle: (value: T) => void) =>
      (value: T): void => {
        if (this.parser === parser) handle(value);
      };
    this.depth = this.suites.length = 0;
    parser.onopentag = whileOpen((tag) => this.open(tag as sax.Tag));
    parser.onclosetag = whileOpen((name) => this.close(name));
    // Its only error here is a token too long to keep.
    parser.onerror = () => {
      parser.resume();
      this.finish(false);
    };
    return parser;
  }

  private open({ name: tag, attributes: { name = '', classname = '', message } }: sax.Tag): void {
    if (++this.depth > deepest) return this.finish(false);
    if (tag === 'testsuite') this.suites.push(name);
    if (tag === 'testcase') {
      const full = isFileName(name)
        ? name
        : [...new Set([...this.suites, classname, name])].filter(Boolean).join(nesting);
      this.test = { name: full, outcome: 'passed', loaded: true };
    }
    if (!this.test) return;
    if (tag === 'skipped') this.test.outcome = 'skipped';
    // Node gives a to-do test that fails both tags.
    if ((tag === 'failure' || tag === 'error') && this.test.outcome === 'passed') {
      Object.assign(this.test, { outcome: 'failed', loaded: message !== 'collection failure' });
    }
  }

  private close(tag: string): void {
    if (tag === 'testsuite') this.suites.pop();
    if (tag === 'testcase' && this.test) {
      const { name, outcome, loaded } = this.test;
      if (loaded) this.tally.add(outcome, name);
      else this.tally.broken.add(name);
      this.test = undefined;
    }
    if (--this.depth === 0) this.finish(true);
  }

  private finish(whole: boolean): void {
    this.whole = whole;
    this.parser = undefined;
  }
}
