import { createLogUpdate } from 'log-update';
import {
  activityText,
  count,
  dotted,
  duration,
  isSilent,
  shorten,
  soFarText,
  stepLabels,
} from '../engine/api/text';
import type { Activity, TaskView, Todo } from '../engine/api/views';
import type { Context } from './context';
import { headingOf, line, stepLine } from './task-text';
import type { Terminal } from './terminal';

export interface Progress {
  show(task: TaskView): void;
  showLive(activities: Activity[]): void;
  /** Takes the progress off the screen until the next `show`, to make room for something else. */
  hide(): void;
  /** Leaves the progress on the screen as it is. */
  end(): void;
}

export function startProgress(context: Context): Progress {
  const { terminal } = context;
  return terminal.canRedraw ? liveProgress(context) : plainProgress(terminal);
}

export function waysOut({ workGoesOn }: Context, subject = 'it'): string {
  return `Ctrl+C pauses ${subject}.${workGoesOn ? ' If you close the terminal, the work continues.' : ''}`;
}

const others = { coordinator: 'Coordinator', checks: 'Checks', step: 'A step' };

/** One line for each change of state, and for each command that runs long enough to be seen. */
function plainProgress({ say }: Terminal): Progress {
  const said = new Map<string, string>();
  const names = new Map<string | undefined, string>();
  const sayIfNew = (subject: string, text: string): void => {
    if (said.get(subject) !== text) say(text);
    said.set(subject, text);
  };
  return {
    show({ status, steps }) {
      for (const [index, { key, title, shownState }] of steps.entries()) {
        const name = `Step ${index + 1}`;
        names.set(key, name);
        if (shownState !== 'waiting' && shownState !== 'queued')
          sayIfNew(key, `${name}, ${stepLabels[shownState].toLowerCase()}: ${line(title)}`);
      }
      sayIfNew('', line(status));
    },
    showLive(activities) {
      for (const { who, step, doing, since } of activities) {
        const name = names.get(step) ?? others[who];
        if (since !== undefined) sayIfNew(` ${name}`, `  ${name}: ${line(doing)}`);
      }
    },
    hide() {},
    end() {},
  };
}

const spinner = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const frameMs = 250;
const todoMarks: Record<Todo['status'], string> = {
  pending: '☐',
  active: '▸',
  done: '☑',
  cancelled: '☒',
};

function liveProgress(context: Context): Progress {
  const { colors, stderr } = context.terminal;
  const { clock } = context.host;
  const hint = waysOut(context);
  const draw = createLogUpdate(stderr);
  const began = clock.now();
  let latest: TaskView | undefined;
  let live: Activity[] = [];
  let cancelFrame: (() => void) | undefined;

  function frame(task: TaskView, moving: boolean): string {
    const elapsed = clock.now() - began;
    const mark = moving ? spinner[Math.floor(elapsed / frameMs) % spinner.length] : undefined;
    const activities = moving ? live : [];
    // A long plan is shown from where the work is, and details get the lines that are left.
    const room = Math.max(3, (stderr.rows || 24) - 5 - activities.length);
    const first = task.steps.findIndex(({ state }) => state !== 'completed' && state !== 'retired');
    const from = Math.max(0, Math.min(first < 0 ? Infinity : first - 1, task.steps.length - room));
    const steps = task.steps.slice(from, from + room);
    const hidden = task.steps.length - steps.length;
    const linesOf = (step: string | undefined): string[] =>
      activities
        .filter((each) => each.step === step)
        .flatMap((each) => activityLines(context, each, (room - steps.length) / activities.length));
    const footer = `${duration(Math.max(1000, elapsed))} · ${hint}`;
    return [
      headingOf(task, colors),
      ...steps.flatMap((step) => [`  ${stepLine(step, colors, mark)}`, ...linesOf(step.key)]),
      ...(hidden > 0 ? [colors.dim(`  and ${count(hidden, 'more step')}`)] : []),
      ...linesOf(undefined),
      mark ? `${colors.cyan(mark)} ${colors.dim(footer)}` : '',
    ].join('\n');
  }

  function drawSoon(): void {
    cancelFrame = clock.after(frameMs, () => {
      if (latest) draw(frame(latest, true));
      drawSoon();
    });
  }

  function halt(): void {
    cancelFrame?.();
    cancelFrame = undefined;
  }

  return {
    show(task) {
      latest = task;
      if (!cancelFrame) drawSoon();
    },
    showLive: (activities) => void (live = activities),
    hide() {
      halt();
      draw.clear();
      draw.done();
    },
    end() {
      halt();
      if (latest) draw(frame(latest, false));
      draw.done();
    },
  };
}

/** A line for the activity, and up to `room` more. None is wider than the terminal. */
function activityLines({ host, terminal }: Context, activity: Activity, room: number): string[] {
  const { colors, stderr } = terminal;
  const { who, output, todos } = activity;
  const now = host.clock.now();
  const width = Math.max(20, (stderr.columns || 80) - 8);
  const text = dotted(
    who !== 'step' && others[who],
    activityText(activity, now, Math.max(20, width - 35)),
    soFarText(activity, now),
  );
  const details = [
    ...todos.map(({ status, text }) => `${todoMarks[status]} ${text}`),
    ...output.slice(-3).map((each) => `│ ${each}`),
  ];
  const indent = who === 'step' ? '    ' : '  ';
  return [
    colors[isSilent(activity, now) ? 'yellow' : 'reset'](indent + shorten(line(text), width)),
    ...details
      .slice(Math.max(0, details.length - Math.floor(room)))
      .map((each) => colors.dim(indent + shorten(line(each), width))),
  ];
}
