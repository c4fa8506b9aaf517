// A task as lines at a terminal, and its row as the JSON that programs may rely on.

import type { ProjectFacts } from '../engine/api/client';
import { dotted, oneLine, stepLabels, systemZone, titleWithRun } from '../engine/api/text';
import type { ShownStepState, StepView, TaskRow, TaskView } from '../engine/api/views';
import { safe, spelledOut } from './safe-text';
import type { Colors, Terminal } from './terminal';

type Tone = 'dim' | 'cyan' | 'green' | 'red' | 'yellow';

/** Each state has a mark of its own, so colour is never the only sign. */
const stepMarks: Record<ShownStepState, [string, Tone]> = {
  waiting: ['○', 'dim'],
  queued: ['○', 'dim'],
  running: ['●', 'cyan'],
  completed: ['✓', 'green'],
  failed: ['✗', 'red'],
  blocked: ['!', 'yellow'],
  interrupted: ['-', 'dim'],
  'needs-you': ['?', 'yellow'],
  retired: ['-', 'dim'],
  skipped: ['-', 'dim'],
  unfinished: ['-', 'dim'],
};

export function line(text: string): string {
  return oneLine(safe(text));
}

export function stepLine(
  { title, shownState: state }: StepView,
  colors: Colors,
  spinner?: string,
): string {
  const [mark, tone] = stepMarks[state];
  const label = ['completed', 'running', 'waiting'].includes(state)
    ? ''
    : ` · ${stepLabels[state]}`;
  return `${colors[tone]((state === 'running' && spinner) || mark)} ${line(title)}${colors.dim(label)}`;
}

export function statusOf({ state, status, warning }: TaskRow, colors: Colors): string {
  const tones: Partial<Record<TaskRow['state'], Tone>> = {
    ready: 'green',
    working: 'cyan',
    checking: 'cyan',
    'needs-decision': 'yellow',
  };
  return colors[warning ? 'yellow' : (tones[state] ?? 'dim')](line(status));
}

export function titleOf(row: TaskRow): string {
  // Finding the zone is slow, and only a run needs it.
  return line(titleWithRun(row, row.run && systemZone()));
}

export function headingOf(task: TaskRow, colors: Colors): string {
  return dotted(colors.bold(titleOf(task)), statusOf(task, colors), colors.dim(task.id));
}

export function folderHeading({ resultColors: colors }: Terminal, project: ProjectFacts): string {
  const note = project.isMissing ? colors.yellow(' (this folder has been moved or deleted)') : '';
  return colors.bold(line(project.directory)) + note;
}

export function rowJson(row: TaskRow, folder: string): object {
  const { id, title, state, status, proof, acceptedWithBlockers, unapplied, schedule } = row;
  const createdAt = new Date(row.createdAt).toISOString();
  const review = { toReview: row.can.includes('mark-reviewed'), size: row.size };
  return {
    id,
    title,
    state,
    status,
    needsYou: row.needsYou,
    folder,
    proof,
    createdAt,
    acceptedWithBlockers,
    unapplied,
    schedule,
    ...review,
  };
}

/** A denial keeps the number that the report gives it, also once others have been allowed. */
export function numberedOpenDenials({ denials }: TaskView): { number: number; text: string }[] {
  return denials.flatMap(({ text, isAllowed }, index) =>
    isAllowed ? [] : { number: index + 1, text: spelledOut(text) },
  );
}
