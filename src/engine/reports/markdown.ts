import MarkdownIt from 'markdown-it';
import { bullets, oneLine } from '../base/prose';

/** Reads text as the most permissive viewer would. */
const reader = new MarkdownIt({ html: true });
reader.validateLink = () => true;

const marks = /[\\`*_[\]<>&|~#$]/g;

const blockStart = /^[-+=]|(?<=^\d+)[.)]/;

/** Someone's text as part of a line of Markdown, where it stays text. */
export function plain(text: string): string {
  return oneLine(text).replace(marks, '\\$&').replace(blockStart, '\\$&');
}

export function code(text: string): string {
  const line = text.replace(/\s*[\r\n]\s*/g, ' ⏎ ');
  const ticks = backticksAround(line, 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** The same for a line in which backticks mark commands. */
export function withCodeSpans(text: string): string {
  const inline = (part: string): string => part.replace(marks, '\\$&');
  const parts = oneLine(text).split(/`([^`]+)`/);
  // Two spans that touch would run into one.
  return parts
    .map((part, index) =>
      index % 2 ? code(part) : inline(part) || (index && parts[index + 1] ? ' ' : ''),
    )
    .join('')
    .replace(blockStart, '\\$&');
}

export function fence(text: string, language = ''): string {
  const ticks = backticksAround(text, 3);
  return `${ticks}${language}\n${text.trimEnd()}\n${ticks}`;
}

function backticksAround(text: string, least: number): string {
  const longest = [...text.matchAll(/`+/g)].reduce((most, [run]) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

/**
 * A model's Markdown, in a block quote so that it can neither pass for the engine's words nor
 * swallow them. If it holds HTML, an image or a link to anything but the web or a file, it is
 * shown as plain text.
 */
export function quoted(markdown: string): string {
  const quote = (lines: string[]): string => lines.map((line) => `> ${line}`.trimEnd()).join('\n');
  const lines = markdown.trim().split(/\r\n?|\n/);
  const asWritten = quote(lines);
  return isHarmless(asWritten) ? asWritten : quote(lines.map(plain));
}

function isHarmless(markdown: string): boolean {
  // A link definition reaches outside its quote.
  const environment: { references?: never } = {};
  const tokens = reader
    .parse(markdown, environment)
    .flatMap((token) => [token, ...(token.children ?? [])]);
  return (
    !environment.references &&
    tokens.every((token) => {
      if (token.type === 'link_open') return isHarmlessLink(String(token.attrGet('href')));
      return token.type !== 'image' && !token.type.startsWith('html');
    })
  );
}

export function isHarmlessLink(href: string): boolean {
  return /^https?:\/\//i.test(href) || /^(?!\/\/)[^:]*(:\d+){0,2}$/.test(href);
}

export function section(title: string, body: string): string {
  return body && `## ${title}\n\n${body}`;
}

/** The cells are Markdown, each on one line. */
export function table(heading: string[], rows: string[][]): string {
  // A bar ends a cell even inside a code span.
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replace(/(?<!\\)\|/g, '\\|')).join(' | ')} |`;
  return [heading, heading.map(() => '---'), ...rows].map(line).join('\n');
}

/** A named list, or nothing when it is empty. The points are Markdown. */
export function labelled(name: string, points: string[]): string {
  return points.length ? `**${name}**\n\n${bullets(points)}` : '';
}

const outputLink = /^#output-(\d+)$/;

/** The run that a link in a list of checks leads to, if it is such a link. */
export function runLinkedBy(href: string): number | undefined {
  const [, run] = outputLink.exec(href) ?? [];
  return run === undefined ? undefined : Number(run);
}
