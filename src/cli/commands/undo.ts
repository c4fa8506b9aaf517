import { difference } from 'lodash-es';
import { refuseWith } from '../../engine/api/errors';
import { count, listed, undoCaveats } from '../../engine/api/text';
import type { TaskView, UndoPreview } from '../../engine/api/views';
import type { Context } from '../context';
import { collect, type HostedCommand } from '../define';
import { Exit } from '../exit';
import { confirm, done, pathIn, yesOption } from '../results';
import { line } from '../task-text';

interface Options {
  yes?: boolean;
  keep?: string[];
}

export function defineUndo(program: HostedCommand): void {
  program
    .command('undo')
    .description("take a task's changes back out of this folder; your own edits stay")
    .argument('<id>')
    .option('--keep <file>', 'leave this file as it is (repeatable)', collect)
    .option(...yesOption)
    .examples('taskwright undo k3f', 'taskwright undo k3f --keep package-lock.json --yes')
    .handleTask((context, task, options: Options) => takeBack(context, task, 'undo', options));

  program
    .command('redo')
    .description('bring back the changes of a task that you have undone')
    .argument('<id>')
    .option(...yesOption)
    .handleTask((context, task, options: Options) => takeBack(context, task, 'redo', options));
}

async function takeBack(
  context: Context,
  { id: task, title, refusals }: TaskView,
  kind: 'undo' | 'redo',
  options: Options,
): Promise<void> {
  const { project, terminal } = context;
  refuseWith(refusals[kind]);
  const preview = await project.previewUndo(task);
  const keep = options.keep?.map((file) => pathIn(context, file)) ?? [];
  const paths = preview.changes.map(({ path }) => path);
  const strange = difference(keep, paths);
  if (strange.length > 0)
    throw new Exit(
      'wrongCall',
      `Nothing was changed, because --keep names ${listed(strange)}, which undo would not change. It changes: ${listed(paths)}.`,
    );
  const changes = preview.changes.filter(({ path }) => !keep.includes(path));
  const uncertain = difference(preview.uncertain, keep);
  for (const change of changes) terminal.say(`  ${verbFor(change)} ${line(change.path)}`);
  undoCaveats({ ...preview, uncertain }).forEach(terminal.warn);
  if (uncertain.length > 0 && !options.yes)
    terminal.say('To leave one as it is, add --keep <file>.');
  if (!options.yes) await confirm(context, `${kind === 'undo' ? 'Undo' : 'Redo'} "${title}"?`);

  await project.act(kind === 'undo' ? { kind, task, keep } : { kind, task });
  const back = context.hint(`${kind === 'undo' ? 'redo' : 'undo'} ${task}`);
  await done(
    context,
    task,
    `${count(changes.length, 'file')} changed in your folder. To reverse that: ${back}`,
  );
}

function verbFor({ from, to }: UndoPreview['changes'][number]): string {
  return (to === null ? 'delete' : from === null ? 'create' : 'change').padEnd(7);
}
