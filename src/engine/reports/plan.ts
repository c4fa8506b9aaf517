import { dotted, listed, paragraphs } from '../base/prose';
import { stepOf } from '../model/queries';
import type { Task } from '../model/task';
import { plain, quoted } from './markdown';

/** The plan as the user is asked to approve it. */
export function planMarkdown(task: Task): string {
  const steps = task.steps.filter(({ status }) => status !== 'retired');
  return paragraphs(
    ...steps.map(({ title, instructions, writes, dependsOn }, index) => {
      const earlier = dependsOn.map((key) => `“${plain(stepOf(task, key).title)}”`);
      const facts = dotted(
        writes ? 'changes files' : 'read-only',
        earlier.length > 0 && `after ${listed(earlier)}`,
      );
      return `**${index + 1}\\. ${plain(title)}** · ${facts}\n\n${quoted(instructions)}`;
    }),
  );
}
