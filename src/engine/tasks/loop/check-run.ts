import stripAnsi from 'strip-ansi';
import { Refusal } from '../../base/errors';
import { parseFields } from '../../base/schemas';
import { Signal } from '../../base/signal';
import { failuresIn, summaryOf, summaryText, type Verdict, verdictOf } from '../../evidence/runs';
import type { Ports } from '../../model/ports';
import { configFile } from '../../repository/config';
import { checksSchema } from '../rules/drafts';
import { checkChoicesOf, defaultsOf } from './project-checks';
import type { TaskLoop } from './task-loop';

export interface CheckProgress {
  command: string;
  done: number;
  all: number;
}

export interface CheckResult {
  command: string;
  verdict: Verdict;
  /** Such as "41 passed, 2 failed". */
  summary: string;
  failing: string[];
  /** The paths that the sandbox kept it from writing. */
  refusedWrites: string[];
  /** The end of the check's output. */
  output: string;
}

/** Runs the checks that the user asks for, with no task and no model. */
export class CheckRun {
  readonly progressed = new Signal<CheckProgress>();
  private abort?: AbortController;

  constructor(
    private readonly ports: Ports,
    private readonly engine: () => TaskLoop,
  ) {}

  async run(named?: string[]): Promise<CheckResult[]> {
    const { checks: runner } = this.engine();
    if (this.abort) throw new Refusal('not-allowed', 'The checks are already running.');
    const { checks, inUse } = checkChoicesOf(this.ports);
    const chosen = named
      ? parseFields(checksSchema, named)
      : checks.filter(({ ticked }) => ticked && inUse).map(({ command }) => command);
    const { requiredChecks, sandbox } = defaultsOf(this.ports);
    const commands = [...new Set([...chosen, ...requiredChecks])];
    if (commands.length === 0)
      throw new Refusal(
        'not-found',
        `This project has no checks. List them in ${configFile}, or in the form for a new task.`,
      );

    const { signal } = (this.abort = new AbortController());
    const ran = await runner
      .runAll(
        commands.map((command) => ({ command })),
        { directory: this.ports.directory, sandbox },
        signal,
        (command, done) => this.progressed.fire({ command, done, all: commands.length }),
      )
      .finally(() => (this.abort = undefined));
    return ran.map(({ command, outcome }) => ({
      command,
      verdict: verdictOf(outcome),
      summary: summaryText(summaryOf(outcome)),
      failing: failuresIn(outcome),
      refusedWrites: (outcome.refusedWrites ?? []).map(({ path }) => path),
      output: stripAnsi(outcome.output),
    }));
  }

  cancel(): void {
    this.abort?.abort();
  }
}
