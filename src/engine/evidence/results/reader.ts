import stripAnsi from 'strip-ansi';
import type { TestResults } from '../../model/evidence';
import { lineFormats } from './formats';
import { JUnitFormat } from './junit';
import { detached, sumOf } from './tally';

const longestLine = 2000;
const failureHeading =
  /^\s*(not ok \d|✖ |● |FAIL[: ] |ERROR: |--- FAIL|---- \S+ stdout|\d+\) )|^_{3,} .* _{3,}$/;
/** Lines that say nothing of why a test failed. */
const noise =
  /node:internal|node:async_hooks|node_modules|^\s*(duration_ms|failureType|stack|type):|^[-=.⎯\s]*$|^\s*1\.\.\d+$/;
const details = { blocks: 40, lines: 16, width: 200 };

/** Reads test results from a command's output as it comes, in constant memory. */
export class ResultReader {
  private readonly lineFormats = lineFormats.map((make) => make());
  private readonly junit = new JUnitFormat();
  private readonly blocks: string[][] = [];
  private block?: string[];
  private line = '';

  write(chunk: string): void {
    const [first = '', ...others] = chunk.split('\n');
    this.extendLine(first);
    for (const part of others) {
      this.endLine();
      this.extendLine(part);
    }
  }

  /** Nothing, unless the output is that of a runner that is known. */
  end(): TestResults | undefined {
    // A format may hold a line back until it has seen the next.
    this.write('\n\n');
    const tallies = [...this.lineFormats, this.junit].flatMap((format) => format.end() ?? []);
    return tallies.length
      ? { ...sumOf(tallies), details: this.blocks.map((lines) => lines.join('\n')) }
      : undefined;
  }

  private extendLine(part: string): void {
    // A whole JUnit report can be one line, so it is not read by lines.
    if (this.junit.isOpen) return this.junit.write(part);
    const line = this.line + part;
    const opens = JUnitFormat.opensIn(line.slice(0, longestLine));
    if (opens) this.junit.write(line);
    this.line = opens ? '' : line.slice(0, longestLine);
  }

  private endLine(): void {
    if (this.junit.isOpen) return this.junit.write('\n');
    const line = stripAnsi(this.line).trimEnd();
    this.line = '';
    for (const format of this.lineFormats) format.read(line);
    this.keepDetail(line);
  }

  private keepDetail(line: string): void {
    if (failureHeading.test(line)) {
      // Runners list their failures first and explain them last, so the earliest give way.
      if (this.blocks.push((this.block = [])) > details.blocks) this.blocks.shift();
    }
    if (this.block && this.block.length < details.lines && !noise.test(line))
      this.block.push(detached(line.slice(0, details.width)));
  }
}
