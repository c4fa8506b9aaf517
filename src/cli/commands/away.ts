import { InvalidArgumentError } from 'commander';
import {
  type AwayMove,
  type AwayProject,
  type AwayTask,
  hour,
  minute,
} from '../../engine/api/client';
import {
  awaySections,
  costText,
  describeInstant,
  dotted,
  paragraphs,
  sizeText,
  systemZone,
  usageSummary,
} from '../../engine/api/text';
import type { Usage } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { renderMarkdown } from '../markdown';
import { indented } from '../safe-text';
import { aligned } from '../tables';
import { folderHeading, headingOf, line, rowJson } from '../task-text';
import { withUnknownCosts } from './usage';

const units = { m: minute, h: hour, d: 24 * hour };

export function defineAway(program: HostedCommand): void {
  program
    .command('away')
    .description(
      'show what is Ready, what needs you, what has landed and what it cost, in every folder',
    )
    .option('--since <age>', 'such as 90m, 12h or 3d; by default, since you last looked', ageOf)
    .examples('taskwright away', 'taskwright away --since 7d')
    .handleQuery(away);
}

function ageOf(typed: string): number {
  const [, amount, unit] =
    /^(\d{1,4}(?:\.\d+)?) ?(m(?=$|in)|h|d)[a-z]*$/.exec(typed.trim().toLowerCase()) ?? [];
  if (!unit) throw new InvalidArgumentError('Give an age such as 90m, 12h or 3d.');
  return Number(amount) * units[unit as keyof typeof units];
}

async function away(context: Context, { since: age }: { since?: number }): Promise<void> {
  const { allProjects, host, terminal } = context;
  const now = host.clock.now();
  const since = age === undefined ? allProjects.noteVisit(now) : now - age;
  const { projects, usage } = await allProjects.whileAway(since);
  for (const { directory, problem } of projects)
    if (problem) terminal.warn(`${directory}: ${problem}`);

  const zone = systemZone();
  const text = paragraphs(
    `${terminal.resultColors.bold(`Since ${describeInstant(since, zone, zone)}`)}\n${usageSummary(usage)}`,
    ...projects.map((project) => projectText(context, project)),
    projects.length === 0 && 'Nothing has happened, and nothing waits for you.',
  );
  context.result(jsonOf(since, projects, usage), text);
}

function projectText(context: Context, project: AwayProject): string {
  const colors = context.terminal.resultColors;
  const sections = Object.entries(awaySections).map(([section, title]) => {
    const entries = [
      ...project.tasks
        .filter((task) => task.section === section)
        .map((task) => taskText(context, task)),
      ...(section === 'needs-you' ? project.stalled : []).map(
        ({ id, title: name, detail }) =>
          `${dotted(colors.bold(line(name)), 'Schedule', colors.dim(id))}\n${indented(`${renderMarkdown(detail, colors)}\nSee it: taskwright schedule show ${id}`)}`,
      ),
    ];
    return entries.length > 0 && `${title}\n${entries.join('\n').replace(/^/gm, '  ')}`;
  });
  const cost = project.usage.requests > 0 && colors.dim(costText(project.usage));
  const toLand = project.tasks.filter(({ moves }) => moves.includes('land'));
  const ids = toLand.toReversed().map(({ id }) => id);
  return paragraphs(
    dotted(folderHeading(context.terminal, project), cost),
    ...sections,
    !sections.some(Boolean) && colors.dim('Nothing here has landed or waits for you.'),
    ids.length > 1 && `Land them together: taskwright land ${ids.join(' ')}`,
  );
}

function taskText({ terminal }: Context, task: AwayTask): string {
  const { resultColors: colors, stdout } = terminal;
  const { size, usage, detail } = task;
  const facts = dotted(size && sizeText(size), usage.requests > 0 && costText(usage));
  const ways = task.moves.map((move) => wayOn(move, task));
  const body = [
    renderMarkdown(detail, colors, stdout.columns && stdout.columns - 4),
    aligned(ways.map(([purpose, command]) => [purpose, `taskwright ${command} ${task.id}`])),
  ].filter(Boolean);
  const heading = dotted(headingOf(task, colors), facts && colors.dim(facts));
  return [heading, ...body.map((part) => part.replace(/^/gm, '  '))].join('\n');
}

function wayOn(move: AwayMove, { can }: AwayTask): [purpose: string, command: string] {
  const ways: Record<AwayMove, [string, string]> = {
    start: ['Start:', 'start'],
    resume: ['Go on:', 'resume'],
    answer: ['Answer:', 'answer'],
    show: ['See why:', 'show'],
    review: ['Review:', can.includes('review') ? 'diff' : 'report'],
    land: ['Land:', 'land'],
  };
  return ways[move];
}

function jsonOf(since: number, projects: AwayProject[], usage: Usage): unknown {
  const tasksIn = (section: AwayTask['section']): object[] =>
    projects.flatMap(({ tasks, directory }) =>
      tasks
        .filter((task) => task.section === section)
        .map((task) => ({ ...rowJson(task, directory), detail: task.detail, usage: task.usage })),
    );
  const json = {
    since: new Date(since).toISOString(),
    needsYou: tasksIn('needs-you'),
    ready: tasksIn('ready'),
    landed: tasksIn('landed'),
    working: tasksIn('working'),
    schedules: projects.flatMap(({ stalled, directory: folder }) =>
      stalled.map((each) => ({ ...each, folder })),
    ),
    usage,
  };
  return JSON.parse(JSON.stringify(json, withUnknownCosts));
}
