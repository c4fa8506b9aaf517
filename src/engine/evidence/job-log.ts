// Finds the failing part of a CI job's log, which may have megabytes of set-up around it.

import stripAnsi from 'strip-ansi';
import { limits } from '../base/limits';

const longestLine = 400;
/** GitHub begins each line with the time. GitLab may, and then adds the stream's number. */
const stamp = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z (\d\d[OE][+ ])?/;
const stepStart = /^##\[group\]Run |section_start:\d+:step_/;
const stepFailure =
  /^##\[error\]Process completed|section_start:\d+:(after_script|upload_|cleanup_)/;
const failureSign = /\b(fail(ed|ure|ing)?|error|not ok|panic(ked)?|traceback)\b|\wError\b|[✖✗●×]/i;

export function failingPartOf(log: string): string {
  const all = stripAnsi(log)
    .split(/\r?\n/)
    .map((line) => line.replace(stamp, ''));
  const marked = all.findIndex((line) => stepFailure.test(line));
  const end = marked < 0 ? all.findLastIndex((line) => line.startsWith('##[error]')) : marked;
  const upToEnd = end < 0 ? all : all.slice(0, end + 1);
  const start = Math.max(
    0,
    upToEnd.findLastIndex((line) => stepStart.test(line)),
  );
  return excerptOf(
    upToEnd
      .slice(start)
      .map(asShown)
      .filter((line) => line.trim()),
  );
}

/** A progress bar writes over its own line. */
function asShown(line: string): string {
  const last = line.split('\r').findLast(Boolean) ?? '';
  return last.replace(/^section_(start|end):\S+|^##\[(end)?group\]/, '').slice(0, longestLine);
}

/** A step that is too long keeps its command, what stands around its first failures, and its end. */
function excerptOf(lines: string[]): string {
  if (lines.join('\n').length <= limits.logCharacters) return lines.join('\n');
  const kept = new Set<number>();
  const keep = (indexes: Iterable<number>, room: number): void => {
    for (const index of indexes) {
      const line = lines[index];
      if (line === undefined || kept.has(index)) continue;
      if ((room -= line.length + '\n[…]\n'.length) < 0) return;
      kept.add(index);
    }
  };
  keep([0, 1, 2], limits.logCharacters * 0.1);
  keep([...lines.keys()].reverse(), limits.logCharacters * 0.4);
  keep(aroundFailures(lines), limits.logCharacters * 0.5);
  return [...kept]
    .sort((a, b) => a - b)
    .flatMap((index) =>
      index === 0 || kept.has(index - 1) ? [lines[index]] : ['[…]', lines[index]],
    )
    .join('\n');
}

function* aroundFailures(lines: string[]): Generator<number> {
  for (const [index, line] of lines.entries()) {
    // A test that passes may have such a word in its name.
    if (!failureSign.test(line) || /^\s*(ok |[✔✓√]|PASS)/.test(line)) continue;
    for (let at = index - 1; at <= index + 15; at++) yield at;
  }
}
