import { dotted, shorten } from '../engine/api/text';
import type { ToolLine, TranscriptLine } from '../engine/api/views';
import { indented, safe } from './safe-text';
import { line } from './task-text';
import type { Terminal } from './terminal';

const shownOutputLines = 10;

/** Prints a conversation that may still grow, and each of its lines only once. */
export class TranscriptPrinter {
  /** By message: how many of its lines are printed. */
  private readonly printed = new Map<string, number>();
  /** A tool that is still running has been named, and its outcome is yet to come. */
  private isToolNamed = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly options: { full?: boolean },
  ) {}

  /** Whether nothing lies between what is printed and these lines. */
  continuesWith([first]: TranscriptLine[]): boolean {
    return first === undefined || this.printed.has(first.message);
  }

  /** Unless the lines are final, it stops at the first that may still change. */
  print(lines: TranscriptLine[], { isFinal }: { isFinal: boolean }): void {
    const seen = new Map<string, number>();
    for (const [index, each] of lines.entries()) {
      const place = (seen.get(each.message) ?? 0) + 1;
      seen.set(each.message, place);
      if (place <= (this.printed.get(each.message) ?? 0)) continue;
      const isOpen =
        each.kind === 'tool'
          ? each.status === 'running'
          : each.kind === 'reply' && index === lines.length - 1;
      if (isOpen && !isFinal) return each.kind === 'tool' ? this.name(each) : undefined;
      if (each.kind === 'tool') this.printTool(each);
      else this.terminal.print(this.textOf(each));
      this.printed.set(each.message, place);
    }
  }

  private textOf(each: Exclude<TranscriptLine, { kind: 'tool' }>): string {
    const colors = this.terminal.resultColors;
    const block = (speaker: string): string => `${speaker}\n${indented(each.text.trim())}`;
    switch (each.kind) {
      case 'prompt':
        return this.options.full
          ? block(colors.dim('Taskwright:'))
          : colors.dim(`Taskwright: ${shorten(safe(each.text.slice(0, 400)), 70)}`);
      case 'said': {
        const files = each.attachments.length > 0 ? `, with ${each.attachments.join(', ')}` : '';
        return block(colors.bold(line(`${each.by}${files}:`)));
      }
      case 'reply':
        return block(colors.bold('Model:'));
      case 'error':
        return block(colors.red('Error:'));
    }
  }

  /** A tool's subject is empty while the model is still writing its arguments. */
  private name({ verb, subject }: ToolLine, isOver = false): void {
    if (this.isToolNamed || (!subject && !isOver)) return;
    const whole = this.options.full ? safe(subject) : shorten(safe(subject), 200);
    this.terminal.print(`${this.terminal.resultColors.cyan(`› ${line(verb)}`)} ${whole}`);
    this.isToolNamed = true;
  }

  private printTool(tool: ToolLine): void {
    const { does, status, exit, input, diff, output, todos = [] } = tool;
    const { print, resultColors: colors } = this.terminal;
    this.name(tool, true);
    this.isToolNamed = false;
    const plan = todos.map((todo) => `[${todo.status === 'done' ? 'x' : ' '}] ${todo.text}`);
    const details = this.options.full
      ? [input, diff, ...plan, output]
      : [(does === 'run' || status === 'failed') && endOf(output)];
    for (const detail of details) if (detail && detail.trim()) print(indented(detail.trimEnd()));
    const outcome = dotted(
      status === 'running' && 'still running',
      status === 'failed' && 'failed',
      Boolean(exit) && `exit ${exit}`,
    );
    if (outcome) print((status === 'running' ? colors.dim : colors.red)(indented(outcome)));
  }
}

function endOf(output: string): string {
  const lines = output.trimEnd().split('\n');
  const cut = lines.length > shownOutputLines ? ['…'] : [];
  return [...cut, ...lines.slice(-shownOutputLines)].join('\n');
}
