import { ResultReader } from '../../src/engine/evidence/results/reader';
import type { Decision, Task } from '../../src/engine/model/task';
import { withPlaybook } from '../../src/engine/playbooks';
import { reportOf } from '../../src/engine/reports/report';

export const reportFor = (task: Task) => reportOf(withPlaybook(task));

/** The id of the option that a user would pick by this label. It is empty if none is offered. */
export const optionLabelled = (decision: Decision | undefined, label: string) =>
  decision?.options.find((option) => option.label === label)?.id ?? '';

export const resultsIn = (...chunks: string[]) => readingOf(...chunks).results;

export function readingOf(...chunks: string[]) {
  const reader = new ResultReader();
  for (const chunk of chunks) reader.write(chunk);
  return reader.end();
}

/** A run of a suite whose tests are named by single words. */
export function suiteRun({ pass = '', fail = '', skip = '' }) {
  const points = (names: string, line: (name: string) => string) =>
    names.split(' ').filter(Boolean).map(line);
  const lines = [
    ...points(pass, (name) => `ok 1 - ${name}`),
    ...points(fail, (name) => `not ok 1 - ${name}\n  ---\n  error: ${name} is wrong\n  ...`),
    ...points(skip, (name) => `ok 1 - ${name} # SKIP`),
  ];
  return {
    exit: fail ? 1 : 0,
    output: ['TAP version 13', ...lines, `1..${lines.length}\n`].join('\n'),
  };
}
