import stripAnsi from 'strip-ansi';
import { shorten } from '../../base/prose';
import type { CommandOutcome } from '../../model/evidence';
import { detailOf } from '../runs';

const longestValue = 80;

/** How the runners print what a test expected and what it got. */
const comparisons = [
  /^\s*expected: (?<expected>[^|\s].*)\n\s*actual: (?<actual>[^|\s].*)$/m,
  /^\s*actual: (?<actual>[^|\s].*),\n\s*expected: (?<expected>[^|\s].*),$/m,
  /^\s*Expected(?: \w+)?: +(?<expected>.+)\n\s*Received(?: \w+)?: +(?<actual>.+)$/m,
  /Error: expected (?<actual>.+?) to (?:be|(?:deeply |strictly )?equal) (?<expected>.+?)(?: \/\/.*)?$/m,
  /^\s*(?<actual>\S.*) !== (?<expected>.+)$/m,
  /\+ actual - expected\n\s*\+ (?<actual>.+)\n\s*- (?<expected>.+)$/m,
];

/** The line of a failure that says what went wrong, best first. */
const messages = [
  /^\s*(left: .+\n\s*right: .+)$/m,
  /^E {2,}(\S.*)$/m,
  /^\s*error: (?!'test failed')(?:\|-\n\s*)?'?(.+?)'?$/m,
  /^[\s#]*((?:\w+\.)*\w*(?:Error|Exception)\b.*:.+)$/m,
  /^\s*\S+_test\.go:\d+: (.+)$/m,
  /panicked at .*\n(.+)$/m,
  /^\s*(error\[\w+\]: .+|\S+\.go:\d+:\d+: .+|expect\(.+)$/m,
];

/** Says in a few words how a test failed. Backticks mark the runner's own text. */
export function describeFailure(run: CommandOutcome, name?: string): string | undefined {
  const detail = name && run.results ? detailOf(run.results, name) : undefined;
  const text = stripAnsi(detail ?? (name && run.results ? '' : run.output));
  const span = (value: string, most: number): string =>
    `\`${shorten(value.replaceAll('`', "'"), most)}\``;
  const value = (printed = ''): string =>
    span(printed.replace(/^(['"])(.+)\1$/, '$2'), longestValue);
  const values = comparisons.map((pattern) => pattern.exec(text)?.groups).find(Boolean);
  if (values) return `expected ${value(values.expected)}, got ${value(values.actual)}`;
  const message = messages.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  return message && span(message.replace(/\n\s*/, ', ').replace(/:$/, ''), 2 * longestValue);
}
