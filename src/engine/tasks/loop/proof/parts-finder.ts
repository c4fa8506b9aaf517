import { isUtf8 } from 'node:buffer';
import { minute, second, sleep } from '../../../base/clock';
import { messageOf } from '../../../base/errors';
import type { Cancel } from '../../../base/signal';
import { hunksIn } from '../../../evidence/proof/parts';
import { failuresIn, newFailures, verdictOf } from '../../../evidence/runs';
import type { KeptRun } from '../../../model/ports';
import type { ChangedPart, Control, NarrowedRun } from '../../../model/proof';
import { isLive } from '../../../model/state';
import type { Task } from '../../../model/task';
import type { Version } from '../../../model/trees';
import type { Pruner } from '../pruner';
import { TrialFolder } from './trial-folder';
import type { TrialParts } from './trials';

/** For all of one result's runs together. */
const timeLimit = 2 * minute;
const mostParts = 200;
/** One result is tried at a time. */
const worktreeId = 'parts';

interface Part extends ChangedPart {
  without: Version;
}

/**
 * After Ready, takes each hunk of a result out in turn, to find which ones its tests need. That only
 * informs, so it waits for everything else, and a runner that ends simply leaves it undone.
 */
export class PartsFinder {
  private readonly waiting = new Set<string>();
  private current?: { task: string; abort: AbortController; done: Promise<void> };
  private readonly unsubscribe: Cancel;

  constructor(private readonly parts: TrialParts & { pruner: Pruner }) {
    // A runner that was killed may have left it.
    parts.ports.worktrees
      .remove(worktreeId)
      .catch((error: unknown) => parts.ports.log.warn(messageOf(error)));
    this.unsubscribe = parts.tasks.changed.on(({ id, events }) => {
      const task = parts.tasks.find(id);
      if (id === this.current?.task && task?.phase.kind !== 'ready') this.current.abort.abort();
      if (events.some((event) => event.type === 'phase-changed' && event.phase.kind === 'ready'))
        this.waiting.add(id);
      if (this.waiting.size > 0) this.next();
    });
  }

  async close(): Promise<void> {
    this.unsubscribe();
    this.waiting.clear();
    this.current?.abort.abort();
    await this.current?.done;
  }

  private next(): void {
    const { tasks, ports, pruner } = this.parts;
    for (const id of this.current ? [] : this.waiting) {
      const task = tasks.find(id);
      if (task?.phase.kind === 'ready' && isLive(task)) continue;
      this.waiting.delete(id);
      const controls =
        task?.phase.kind === 'ready'
          ? task.controls.filter((each) => each.narrowed && !each.parts)
          : [];
      if (!task || controls.length === 0) continue;
      const abort = new AbortController();
      const done = pruner
        .holdDuring(async () => {
          for (const control of controls) await this.find(task, control, abort.signal);
        })
        .catch(
          (error: unknown) =>
            abort.signal.aborted ||
            ports.log.warn(`Could not look for untested parts: ${messageOf(error)}`),
        )
        .then(() => {
          this.current = undefined;
          this.next();
        });
      this.current = { task: id, abort, done };
      return;
    }
  }

  private async find(task: Task, control: Control, signal: AbortSignal): Promise<void> {
    const { ports, tasks } = this.parts;
    const narrowed = control.narrowed as NarrowedRun;
    const parts = await this.hunksOf(narrowed);
    if (parts.length === 0 || parts.length > mostParts) return;
    // The control run has taken the only part out already.
    const needed =
      parts.length === 1
        ? [true]
        : await this.tryEach(task, control, parts, signal).finally(() =>
            ports.worktrees.remove(worktreeId),
          );
    const isSame = tasks
      .find(task.id)
      ?.controls.some(
        ({ directory, key }) => directory === control.directory && key === control.key,
      );
    if (signal.aborted || !isSame || needed.length === 0) return;
    const found = parts.map(({ path, version, lines }, index) => ({
      path,
      version,
      lines,
      isNeeded: needed[index],
    }));
    tasks.emit(task.id, { type: 'control-judged', control: { ...control, parts: found } });
  }

  private async hunksOf({ code }: NarrowedRun): Promise<Part[]> {
    const { trees } = this.parts.ports;
    const contents = await trees.read(code.flatMap(({ from, to }) => [from, to]));
    return code.flatMap(({ path, from, to }) => {
      const [before, after] = [from, to].map((version) => {
        const bytes = contents.get(version);
        return bytes && (isUtf8(bytes) ? bytes.toString() : '\0');
      });
      return hunksIn(before, after).map(({ lines, without }) => ({
        path,
        version: to,
        lines,
        without:
          without === before || without === undefined
            ? from
            : trees.store(Buffer.from(without), to),
      }));
    });
  }

  /** Says for as many parts as there is time whether a test fails without it. */
  private async tryEach(
    task: Task,
    control: Control,
    parts: Part[],
    signal: AbortSignal,
  ): Promise<boolean[]> {
    const { ports, runner, worktrees } = this.parts;
    const { invocations, files, code } = control.narrowed as NarrowedRun;
    const request = {
      id: worktreeId,
      task: task.id,
      of: control.directory,
      files,
      inherits: true,
      signal,
    };
    const folder = await TrialFolder.make(ports, worktrees, request, code);
    const job = { command: invocations.map(({ command }) => command).join(' && '), invocations };
    const run = async (part: Part | undefined, timeoutMs: number): Promise<KeptRun> => {
      await folder.lay(
        code.map(({ path, to }) => ({ path, to: path === part?.path ? part.without : to })),
      );
      const ran = await runner.runApart(
        job,
        { directory: folder.directory },
        { signal, timeoutMs, manner: 'spare', trial: job.command },
      );
      signal.throwIfAborted();
      // It was cut short to make way for other work.
      if (ran.exit !== 'interrupted' && !ran.wasCrowded) return ran;
      await sleep(ports.clock, second);
      return run(part, timeoutMs);
    };

    const whole = await run(undefined, timeLimit / 2);
    const ranTests = verdictOf(whole) === 'passed' || (whole.results?.passed ?? 0) > 0;
    // Without a hunk, the code may never end.
    const timeoutMs = Math.max(10 * second, 5 * whole.durationMs);
    const needed: boolean[] = [];
    let spentMs = whole.durationMs;
    for (const part of ranTests && !whole.results?.broken.length ? parts : []) {
      if (spentMs + whole.durationMs > timeLimit) break;
      const ran = await run(part, timeoutMs);
      spentMs += ran.durationMs;
      const fails =
        failuresIn(ran).length === 0
          ? verdictOf(ran) !== verdictOf(whole) || !ran.results
          : newFailures(failuresIn(ran), failuresIn(whole)).length > 0;
      needed.push(verdictOf(ran) !== 'passed' && fails);
    }
    return needed;
  }
}
