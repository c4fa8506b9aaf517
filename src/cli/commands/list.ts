import { once } from 'lodash-es';
import { describeInstant, shorten, sizeText, systemZone } from '../../engine/api/text';
import type { TaskRow } from '../../engine/api/views';
import type { Context } from '../context';
import type { HostedCommand } from '../define';
import { table, titledTable } from '../tables';
import { folderHeading, line, rowJson, statusOf, titleOf } from '../task-text';
import type { Terminal } from '../terminal';

const [name, alias] = ['list', 'ls'] as const;
export const listNames: string[] = [name, alias];

const ownZone = once(systemZone);

interface Options {
  all?: boolean;
  toReview?: boolean;
}

export function defineList(program: HostedCommand): void {
  program
    .command(name)
    .alias(alias)
    .description("list this folder's tasks, latest first")
    .option('-a, --all', 'the tasks of every folder, with those that need you first')
    .option('--to-review', 'only the results that wait for your review')
    .examples(
      'taskwright list --all',
      `taskwright list --all --json | jq -r '.[] | select(.needsYou) | .id'`,
    )
    .handleQuery((context, options: Options) => (options.all ? listAll : list)(context, options));
}

async function list(context: Context, options: Options): Promise<void> {
  const { terminal, directory } = context;
  const tasks = chosen((await context.listing()).tasks, options).sort(
    (a, b) => b.createdAt - a.createdAt,
  );
  if (context.options.json) terminal.printJson(tasks.map((row) => rowJson(row, directory)));
  else if (tasks.length > 0) terminal.print(tableOf(terminal, tasks));
  if (tasks.length > 0) return;
  const advice = " See other folders' tasks with: taskwright list --all";
  terminal.say(options.toReview ? nothingToReview : `This folder has no tasks.${advice}`);
}

async function listAll(context: Context, options: Options): Promise<void> {
  const { terminal } = context;
  const all = await context.allProjects.list();
  for (const { directory, problem } of all) if (problem) terminal.warn(`${directory}: ${problem}`);
  const projects = all
    .map((project) => ({ ...project, tasks: chosen(project.tasks, options) }))
    .filter(({ tasks }) => tasks.length > 0);
  const rowsAs = <T>(convert: (row: TaskRow, directory: string) => T): T[] =>
    projects.flatMap(({ tasks, directory }) => tasks.map((row) => convert(row, directory)));
  if (context.options.json) terminal.printJson(rowsAs(rowJson));
  else if (terminal.isForPerson)
    terminal.print(
      projects
        .map(
          (project) => `${folderHeading(terminal, project)}\n${tableOf(terminal, project.tasks)}`,
        )
        .join('\n\n'),
    );
  else {
    const rows = rowsAs((row, directory) => [...cellsOf(terminal, row), line(directory)]);
    terminal.print(table(terminal, undefined, rows));
  }
  if (projects.length === 0)
    terminal.say(options.toReview ? nothingToReview : 'No folder has any tasks.');
}

const nothingToReview = 'Nothing waits for your review.';

function chosen(tasks: TaskRow[], { toReview }: Options): TaskRow[] {
  return tasks.filter(({ can }) => !toReview || can.includes('mark-reviewed'));
}

function tableOf(terminal: Terminal, tasks: TaskRow[]): string {
  return titledTable(
    terminal,
    ['ID', 'STATE', 'STEPS', 'CREATED', 'TITLE'],
    tasks.map((row) => cellsOf(terminal, row)),
  );
}

const leastStatusColumns = 35;
const otherColumns = 70;

function cellsOf({ isForPerson, resultColors: colors, stdout }: Terminal, row: TaskRow): string[] {
  const { id, title, createdAt, stepCounts } = row;
  const steps = `${stepCounts.completed}/${stepCounts.unretired}`;
  if (!isForPerson)
    return [id, stateWord(row), steps, new Date(createdAt).toISOString(), line(title)];
  const zone = ownZone();
  const room = Math.max(leastStatusColumns, (stdout.columns ?? 0) - otherColumns);
  const status = statusOf({ ...row, status: shorten(row.status, room) }, colors);
  const size = row.size && sizeText(row.size);
  return [
    id,
    status,
    steps,
    colors.dim(describeInstant(createdAt, zone, zone)),
    titleOf(row) + (size ? colors.dim(` · to review: ${size}`) : ''),
  ];
}

/** A task that is blocked on a permission is still `working`, and a script must be able to tell. */
function stateWord({ state, needsYou }: TaskRow): string {
  const saysSo = ['needs-decision', 'paused', 'interrupted'].includes(state);
  return needsYou && !saysSo ? 'needs-you' : state;
}
