import stripAnsi from 'strip-ansi';
import { second } from '../../base/clock';
import { shorten } from '../../base/prose';
import { type Cancel, Signal } from '../../base/signal';
import type { Ports } from '../../model/ports';
import {
  addressOf,
  conversationOf,
  findStep,
  isUnderway,
  openRequests,
  principalOf,
} from '../../model/queries';
import type { Progress, Todo, ToolUse } from '../../model/runtime';
import type { Conversation, Task } from '../../model/task';
import { type Activity, describeUse, fromFolder } from '../../reports/activity';
import { usageByStep } from '../../reports/timeline';
import { waitText } from '../../reports/waits';
import { totalOf } from '../../usage/state/usage';
import type { TaskConversation } from './recorder';
import type { TaskStore } from './store';

const redrawMs = second / 4;
const outputLines = 8;
const mostTodos = 50;

/** A tool call or a check that has begun and not ended. */
interface Running {
  /** The calling conversation. Absent for a check that the engine runs. */
  ref?: string;
  step?: string;
  use: ToolUse;
  since: number;
  heardAt: number;
}

interface Seen {
  /** By conversation and call. */
  running: Map<string, Running>;
  /** When each coordinator or worker, or any of its subagents, last showed a sign of life. */
  heardAt: Map<string, number>;
  /** By step key. The coordinator's list has the key `undefined`. */
  todos: Map<string | undefined, Todo[]>;
}

/** What each task is doing this moment. This is only shown: no rule reads it, and nothing stores it. */
export class LiveWork {
  readonly changed = new Signal<{ task: string; activities: Activity[] }>();
  /** The activities that clients were last sent, by task. */
  readonly shown = new Map<string, Activity[]>();
  private readonly seen = new Map<string, Seen>();
  private readonly stale = new Set<string>();
  private cancelRedraw?: Cancel;
  private cancelPoll?: Cancel;
  private closed = false;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {
    tasks.changed.on(({ id }) => {
      if (this.seen.has(id) || this.shown.has(id) || tasks.summary(id)?.live) this.redrawSoon(id);
    });
  }

  close(): void {
    this.closed = true;
    this.cancelRedraw?.();
    this.cancelPoll?.();
  }

  heard({ task: id, ref }: TaskConversation, progress: Progress): void {
    const task = this.tasks.get(id);
    const { running, heardAt, todos } = this.seenOf(id);
    const principal = principalOf(task, conversationOf(task, ref));
    const now = this.ports.clock.now();
    heardAt.set(principal.ref, now);
    this.redrawSoon(id);
    // The end of a call may have been missed, and the next request shows that it is over.
    if (progress.kind === 'asking') drop(running, (each) => each.ref === ref);
    if (progress.kind !== 'tool') return;
    const { use } = progress;
    const key = `${ref} ${use.call}`;
    const earlier = running.get(key);
    if (use.todos && principal.ref === ref) todos.set(principal.step, use.todos);
    if (use.status !== 'running') return void running.delete(key);
    const since = earlier?.use.subject === use.subject ? earlier.since : now;
    running.set(key, { ref, step: principal.step, use, since, heardAt: now });
    if (use.outputId) this.pollSoon();
  }

  /** What a running command has printed. OpenCode 2 does not keep that with the conversation. */
  outputOf({ task, ref }: TaskConversation, call: string): string {
    return this.seen.get(task)?.running.get(`${ref} ${call}`)?.use.output ?? '';
  }

  /** Shows one of the user's checks for as long as `run` takes. */
  async duringCheck<T>(
    { task, step, command }: { task: string; step?: string; command: string },
    run: (onOutput: (output: string) => void) => Promise<T>,
  ): Promise<T> {
    const key = `check ${step} ${command}`;
    const since = this.ports.clock.now();
    const show = (output: string): void => {
      const use = { call: key, tool: 'check', does: 'run', status: 'running', input: '' } as const;
      const heardAt = this.ports.clock.now();
      this.seenOf(task).running.set(key, {
        step,
        since,
        heardAt,
        use: { ...use, subject: command, output },
      });
      this.redrawSoon(task);
    };
    show('');
    try {
      return await run(show);
    } finally {
      this.seen.get(task)?.running.delete(key);
      this.redrawSoon(task);
    }
  }

  private seenOf(task: string): Seen {
    const seen = this.seen.get(task) ?? {
      running: new Map(),
      heardAt: new Map(),
      todos: new Map(),
    };
    this.seen.set(task, seen);
    return seen;
  }

  private redrawSoon(task: string): void {
    if (this.closed) return;
    this.stale.add(task);
    this.cancelRedraw ??= this.ports.clock.after(redrawMs, () => {
      this.cancelRedraw = undefined;
      for (const id of this.stale) this.redraw(id);
      this.stale.clear();
    });
  }

  private redraw(id: string): void {
    const task = this.tasks.find(id);
    const isMoving = task !== undefined && isUnderway(task);
    if (!isMoving) this.seen.delete(id);
    const activities = isMoving ? activitiesOf(task, this.seenOf(id)) : [];
    if (JSON.stringify(activities) === JSON.stringify(this.shown.get(id) ?? [])) return;
    if (activities.length > 0) this.shown.set(id, activities);
    else this.shown.delete(id);
    this.changed.fire({ task: id, activities });
  }

  /** OpenCode 2 sends no event when a command prints. */
  private pollSoon(): void {
    if (this.closed) return;
    this.cancelPoll ??= this.ports.clock.after(second, () => {
      const polls = [...this.seen].flatMap(([task, { running }]) =>
        [...running.values()]
          .filter(({ use }) => use.outputId)
          .map((each) => this.poll(task, each)),
      );
      void Promise.allSettled(polls).then(() => {
        this.cancelPoll = undefined;
        const all = [...this.seen.values()].flatMap(({ running }) => [...running.values()]);
        if (all.some(({ use }) => use.outputId)) this.pollSoon();
      });
    });
  }

  private async poll(task: string, running: Running): Promise<void> {
    const { runtime, clock } = this.ports;
    const address = addressOf(conversationOf(this.tasks.get(task), running.ref ?? ''));
    if (!address || !runtime.isRunning()) return;
    const output = await runtime.outputOf(address, running.use.outputId ?? '');
    if (output === running.use.output) return;
    Object.assign(running, { use: { ...running.use, output }, heardAt: clock.now() });
    this.redrawSoon(task);
  }
}

function drop(running: Seen['running'], isOver: (each: Running) => boolean): void {
  for (const [key, each] of running) if (isOver(each)) running.delete(key);
}

function activitiesOf(task: Task, seen: Seen): Activity[] {
  const ownerOf = (ref: string): Conversation => principalOf(task, conversationOf(task, ref));
  drop(seen.running, ({ ref }) => ref !== undefined && !ownerOf(ref).inTurn);
  const running = [...seen.running.values()];
  const waiting = openRequests(task).map(({ conversation }) => ownerOf(conversation).ref);
  const usage = usageByStep(task);
  const atWork = task.conversations.filter(
    ({ kind, inTurn, finished, step }) =>
      inTurn && !finished && (kind === 'coordinator' || findStep(task, step)?.status === 'running'),
  );

  const ofConversations = atWork.map((conversation): Activity => {
    const { ref, step, directory } = conversation;
    const began = findStep(task, step)?.startedAt;
    const own = running.filter((each) => each.step === step && (each.ref ?? step) !== undefined);
    const heard = [
      began ?? task.wokenAt,
      seen.heardAt.get(ref) ?? 0,
      ...own.map((each) => each.heardAt),
    ];
    const latest = own.findLast(({ use }) => use.does === 'run') ?? own.at(-1);
    const idle = seen.heardAt.has(ref) ? 'Thinking' : 'Starting';
    const wait = waiting.includes(ref) ? 'Waiting for you' : waitText(conversation);
    return {
      who: step === undefined ? 'coordinator' : 'step',
      step,
      conversation: ref,
      todos: (seen.todos.get(step) ?? [])
        .slice(0, mostTodos)
        .map((todo) => ({ ...todo, text: shorten(todo.text, 200) })),
      soFar:
        began === undefined ? undefined : { since: began, usage: totalOf(usage.get(step) ?? []) },
      ...(wait
        ? { doing: wait, output: [] }
        : {
            ...(latest ? doingOf(latest, directory) : { doing: idle, output: [] }),
            heardAt: roundUpTime(Math.max(...heard)),
          }),
    };
  });
  const ofChecks = running
    .filter(({ ref, step }) => ref === undefined && step === undefined)
    .map((check): Activity => ({
      who: 'checks',
      todos: [],
      ...doingOf(check, task.directory),
      heardAt: roundUpTime(check.heardAt),
    }));
  return [...ofConversations, ...ofChecks];
}

function doingOf(
  { use, since }: Running,
  directory: string,
): Pick<Activity, 'doing' | 'since' | 'output'> {
  const { verb, subject } = describeUse(use, directory);
  // A progress bar rewrites its line with carriage returns.
  const lines = fromFolder(stripAnsi(use.output), directory)
    .split(/\r?\n/)
    .map((line) => line.slice(line.trimEnd().lastIndexOf('\r') + 1).trimEnd())
    .filter(Boolean);
  return {
    doing: shorten(`${verb} ${subject}`, 200),
    since: use.does === 'run' || use.does === 'delegate' ? since : undefined,
    output: lines.slice(-outputLines).map((line) => line.slice(0, 300)),
  };
}

/** Rounding keeps a model that streams its answer from causing redraws. */
function roundUpTime(time: number): number {
  return Math.ceil(time / (10 * second)) * 10 * second;
}
