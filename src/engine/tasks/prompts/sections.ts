import { paragraphs } from '../../prose';
import type { Task } from '../task';

export function goalSection({ goal, notes }: Task): string {
  return paragraphs(
    `<goal>\n${goal}\n</goal>`,
    notes.trim() !== '' && `<notes-from-the-user>\n${notes}\n</notes-from-the-user>`,
  );
}

export function excerpt(summary: string, most: number, key: string): string {
  if (summary.length <= most) return summary;
  return `${summary.slice(0, most)}… (taskwright_inspect with key "${key}" has the rest)`;
}
