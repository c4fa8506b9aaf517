import { historyLabels, statusLabels } from '../evidence/checks';
import type { Change, Check } from '../evidence/records';
import { bullets, paragraphs } from '../prose';
import type { Risk } from '../tasks/task';
import { code, plain } from './markdown';

const mostFilesListed = 50;

export function section(title: string, body: string): string {
  return body && `## ${title}\n\n${body}`;
}

export function checkList(checks: Check[]): string {
  return bullets(
    checks.map(({ command, folder, status, detail, required, history }) => {
      const notes = [
        required && 'required',
        detail && plain(detail),
        history && historyLabels[history],
      ];
      const head = `**${statusLabels[status]}** ${code(command)}${folder ? ` in ${code(folder)}` : ''}`;
      return [head, ...notes].filter(Boolean).join(' · ');
    }),
  );
}

export function changeList(changes: Change[]): string {
  const lines = changes.slice(0, mostFilesListed).map(({ path, from, to }) => {
    return code(path) + (from === null ? ' (new)' : to === null ? ' (deleted)' : '');
  });
  const rest = changes.length - lines.length;
  return bullets(rest > 0 ? [...lines, `and ${rest} more`] : lines);
}

export function riskLines(risk: Risk[]): string {
  return (
    paragraphs(...risk.map(({ item, reason }) => `Risk: item ${item} (${plain(reason)})`)) ||
    'Risk: none'
  );
}

/** A named list, or nothing when it is empty. The points are Markdown. */
export function labelled(name: string, points: string[]): string {
  return points.length ? `**${name}**\n\n${bullets(points)}` : '';
}
