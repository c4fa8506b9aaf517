import { createLogUpdate } from 'log-update';
import { count, duration, stepLabels } from '../engine/api/text';
import type { TaskView } from '../engine/api/views';
import type { Context } from './context';
import { headingOf, line, stepLine } from './task-text';
import { canRedraw, colors, say } from './terminal';

export interface Progress {
  show(task: TaskView): void;
  /** Takes it off the screen until the next `show`, to make room for something else. */
  hide(): void;
  /** Leaves it on the screen as it is. */
  end(): void;
}

export function startProgress(context: Context): Progress {
  return canRedraw ? liveProgress(waysOut(context)) : plainProgress();
}

export function waysOut({ goesOn }: Context): string {
  return `Ctrl+C pauses it.${goesOn ? ' If you close the terminal, it goes on.' : ''}`;
}

/** One line for each change. */
function plainProgress(): Progress {
  const said = new Map<string, string>();
  const sayIfNew = (subject: string, text: string): void => {
    if (said.get(subject) !== text) say(text);
    said.set(subject, text);
  };
  return {
    show({ status, steps }) {
      for (const [index, { key, title, shownState }] of steps.entries()) {
        if (shownState !== 'waiting' && shownState !== 'queued')
          sayIfNew(
            key,
            `Step ${index + 1}, ${stepLabels[shownState].toLowerCase()}: ${line(title)}`,
          );
      }
      sayIfNew('', line(status));
    },
    hide() {},
    end() {},
  };
}

const spinner = [...'⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'];
const frameMs = 125;

function liveProgress(hint: string): Progress {
  const draw = createLogUpdate(process.stderr);
  const began = Date.now();
  let latest: TaskView | undefined;
  let timer: NodeJS.Timeout | undefined;

  function frame(task: TaskView, moving: boolean): string {
    const elapsed = Date.now() - began;
    const mark = moving ? spinner[Math.floor(elapsed / frameMs) % spinner.length] : undefined;
    // A long plan is shown from where the work is.
    const room = Math.max(3, (process.stderr.rows || 24) - 5);
    const first = task.steps.findIndex(({ state }) => state !== 'completed' && state !== 'retired');
    const from = Math.max(0, Math.min(first < 0 ? Infinity : first - 1, task.steps.length - room));
    const steps = task.steps.slice(from, from + room);
    const hidden = task.steps.length - steps.length;
    const footer = `${duration(Math.max(1000, elapsed))} · ${hint}`;
    return [
      headingOf(task, colors),
      ...steps.map((step) => `  ${stepLine(step, colors, mark)}`),
      ...(hidden > 0 ? [colors.dim(`  and ${count(hidden, 'more step')}`)] : []),
      mark ? `${colors.cyan(mark)} ${colors.dim(footer)}` : '',
    ].join('\n');
  }

  function halt(): void {
    clearInterval(timer);
    timer = undefined;
  }

  return {
    show(task) {
      latest = task;
      timer ??= setInterval(() => latest && draw(frame(latest, true)), frameMs);
    },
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
