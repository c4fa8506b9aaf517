import { duration, paragraphs } from '../engine/base/prose';
import { netChanges } from '../engine/evidence/changes';
import { exitText } from '../engine/evidence/checks';
import type { Command } from '../engine/model/evidence';
import { roleOf } from '../engine/model/playbook';
import { resultOf } from '../engine/model/queries';
import type { Step, Task } from '../engine/model/task';
import { playbookOf } from '../engine/playbooks';
import { fence, quoted, section } from '../engine/reports/markdown';
import { changeList, checkList, riskLines } from '../engine/reports/report';
import { dotted } from '../providers/rows';
import { type Html, toHtml } from './html';

export interface CommandView {
  command: string;
  passed: boolean;
  facts: string;
  output: string;
}

export interface StepView {
  key: string;
  facts: string;
  instructions: string;
  result: Html;
  replacedBy?: string;
  commands: CommandView[];
  hasConversation: boolean;
}

export function stepView(task: Task, step: Step, files: string): StepView {
  const activities = [...task.commands, ...task.edits].filter(
    (activity) => activity.step === step.key,
  );
  const results = step.results.toReversed().map((result, index) => {
    const title = result.late
      ? 'Late report, after it was retired'
      : index > 0
        ? 'Earlier result'
        : 'Result';
    return section(
      `${title}: ${result.outcome.replace('-', ' ')}`,
      paragraphs(
        quoted(result.summary),
        result.artifact !== undefined &&
          roleOf(playbookOf(task), step)?.artifact?.render(result.artifact, task),
        result.checks.length > 0 && `Checks when it reported:\n\n${checkList(result.checks)}`,
        result.risk.length > 0 && riskLines(result.risk),
      ),
    );
  });
  const prototype =
    roleOf(playbookOf(task), step)?.worktree === 'throwaway' && resultOf(step)?.patch;
  return {
    key: step.key,
    facts: dotted(
      step.role,
      step.writes ? 'may change files' : 'read-only',
      step.checkpoint && 'checkpoint',
    ),
    instructions: step.instructions,
    result: toHtml(
      paragraphs(
        ...results,
        section('Files changed', changeList(netChanges(activities))),
        prototype && section('What it tried', fence(prototype)),
      ),
      files,
      3,
    ),
    replacedBy: step.replacedBy,
    commands: task.commands.filter((command) => command.step === step.key).map(commandView),
    hasConversation: step.conversation !== undefined,
  };
}

export function commandView(run: Command): CommandView {
  const { command, folder, directory, snapshots, output, durationMs, conversation } = run;
  const snapshot = snapshots ? `snapshot ${snapshots.after.slice(0, 7)}` : 'snapshot unknown';
  return {
    command,
    output,
    passed: run.exit === 0,
    facts: dotted(
      exitText(run),
      duration(durationMs),
      folder !== directory && `in ${folder}`,
      snapshot,
      !conversation && 'run by Taskwright',
    ),
  };
}
