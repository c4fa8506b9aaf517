import stripAnsi from 'strip-ansi';
import type { Reading } from '../../model/evidence';
import { JUnitFormat } from './junit';
import { Stream, type StreamReading } from './stream';
import { detached, sumOf } from './tally';

const longestLine = 2000;
const mostPackages = 500;

/** Turborepo and pnpm announce a package's script, and then begin each of its lines with the same words. */
const announcement = /^(?:(\S+:\S+): cache (?:hit|miss|bypass)|(\S+ \S+)\$ (.*))/;
const prefixed = /^(\S+:\S+|\S+ \S+):(?: |$)/;
const failedPackages = /^Failed: +(\S+#.*)$/;

/** Reads test results and findings from a command's output as it comes, in constant memory. */
export class ResultReader {
  private readonly main = new Stream();
  /** By the prefix of their lines. */
  private readonly packages = new Map<string, Stream>();
  private readonly failed = new Set<string>();
  private readonly junit = new JUnitFormat();
  private line = '';

  write(chunk: string): void {
    const [first = '', ...others] = chunk.split('\n');
    this.extendLine(first);
    for (const part of others) {
      this.endLine();
      this.extendLine(part);
    }
  }

  end(): Reading {
    this.write('\n');
    const readings = [
      this.main.end(),
      ...[...this.packages].map(([name, stream]) => this.ofPackage(name, stream.end())),
    ];
    const tallies = readings.flatMap((each) => each.tallies).concat(this.junit.end() ?? []);
    const [details = [], findings = [], errors = []] = (
      ['details', 'findings', 'errors'] as const
    ).map((field) => readings.flatMap((each) => each[field]));
    return {
      ...(tallies.length > 0 && { results: { ...sumOf(tallies), details } }),
      ...(findings.length > 0 && { findings }),
      ...(errors.length > 0 && { errors }),
      ...(readings.some(({ isIncomplete }) => isIncomplete) && { isIncomplete: true }),
    };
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
    const [, ofTurbo, ofPnpm, script] = announcement.exec(line) ?? [];
    const announced = ofTurbo ?? ofPnpm;
    if (announced && this.packages.size < mostPackages) {
      const stream = this.packages.get(announced) ?? new Stream();
      this.packages.set(detached(announced), stream);
      return stream.read(`> ${script ?? ''}`);
    }
    const [prefix = '', name = ''] = prefixed.exec(line) ?? [];
    const stream = this.packages.get(name);
    const text = stream ? line.slice(prefix.length) : line;
    const failed =
      stream && text === 'Failed'
        ? [name]
        : failedPackages.exec(line)?.[1]?.replaceAll('#', ':').split(', ');
    for (const each of failed ?? []) if (this.packages.has(each)) this.failed.add(each);
    (stream ?? this.main).read(text);
  }

  /** Two packages may have tests of one name. A package that fails without saying why could hide anything. */
  private ofPackage(name: string, reading: StreamReading): StreamReading {
    const { tallies, findings, errors, isIncomplete } = reading;
    const within = (text: string): string => `${name}: ${text}`;
    for (const { failing, broken } of tallies)
      for (const { all } of [failing, broken])
        all.splice(0, Infinity, ...all.map((each) => `${name} › ${each}`));
    if (!this.failed.has(name))
      return { ...reading, findings: [], errors: [], isIncomplete: false };
    const saysWhy =
      findings.length + errors.length > 0 ||
      tallies.some(({ failed, broken }) => failed + broken.all.length > 0);
    return {
      ...reading,
      findings: findings.map(within),
      errors: [...errors, 'failed'].map(within),
      isIncomplete: isIncomplete || !saysWhy,
    };
  }
}
