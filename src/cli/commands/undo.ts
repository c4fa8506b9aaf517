import path from 'node:path';
import { failureOf, Refusal, refuseWith } from '../../engine/api/errors';
import { count, undoCaveats } from '../../engine/api/text';
import type { TaskView, UndoPreview } from '../../engine/api/views';
import { type Context, quoted } from '../context';
import { collect, type HostedCommand } from '../define';
import { confirm, done, pathIn, yesOption } from '../results';
import { line } from '../task-text';

interface Options {
  yes?: boolean;
  keep?: string[];
}

export function defineUndo(program: HostedCommand): void {
  program
    .command('undo')
    .description("revert a task's changes in this folder; your own edits stay")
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
  const keep = options.keep?.map((file) => pathIn(context, file)) ?? [];
  const preview = await project.previewUndo(task, keep).catch((error: unknown) => {
    const { reason, message, paths = [] } = failureOf(error);
    if (kind === 'redo' || reason !== 'edited-since') throw error;
    // From a subfolder, a name could mean two files.
    const top = context.pathOf('.') === context.directory ? '' : context.directory;
    const keeping = [...keep, ...paths]
      .map((file) => `--keep ${quoted(path.join(top, file))}`)
      .join(' ');
    const way = context.hint(`undo ${task} ${keeping}`);
    throw new Refusal('merge-conflict', `${message} To undo only the other files: ${way}`, {
      reason,
      paths,
    });
  });
  const { changes, uncertain } = preview;
  for (const change of changes) terminal.say(`  ${verbFor(change)} ${line(change.path)}`);
  undoCaveats(preview).forEach(terminal.warn);
  if (uncertain.length > 0 && !options.yes)
    terminal.say('To leave a file as it is, add --keep <file>.');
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
