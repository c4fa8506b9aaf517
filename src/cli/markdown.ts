import MarkdownIt from 'markdown-it';
import stripAnsi from 'strip-ansi';
import wrapAnsi from 'wrap-ansi';
import { safe } from './safe-text';
import { aligned } from './tables';
import type { Colors } from './terminal';

type Token = ReturnType<InstanceType<typeof MarkdownIt>['parse']>[number];

/** Markdown as it reads best at a terminal: without its marks and escapes. With `columns`, prose breaks between words. */
export function renderMarkdown(markdown: string, colors: Colors, columns = 0): string {
  const lines: string[] = [];
  /** What each open quote and list item puts before its first line, and before the others. */
  const margins: { first: string; rest: string }[] = [];
  const margin = (): string => margins.map(({ rest }) => rest).join('');
  const write = (text: string): void => {
    for (const line of text.split('\n')) {
      lines.push(margins.map(({ first }) => first).join('') + line);
      for (const each of margins) each.first = each.rest;
    }
  };
  const wrapped = (text: string): string =>
    columns > 0 ? wrapAnsi(text, columns - stripAnsi(margin()).length) : text;
  const gap = (): void => {
    if (lines.at(-1) !== margin()) lines.push(margin());
  };
  let rows: string[][] | undefined;

  const tokens = new MarkdownIt().parse(safe(markdown), {});
  for (const [index, token] of tokens.entries()) {
    switch (token.type) {
      case 'inline': {
        const text = inline(token.children ?? [], colors);
        if (rows) rows.at(-1)?.push(text);
        else write(wrapped(tokens[index - 1]?.type === 'heading_open' ? colors.bold(text) : text));
        break;
      }
      case 'fence':
      case 'code_block':
        write(token.content.trimEnd().replace(/^/gm, '    '));
        gap();
        break;
      case 'blockquote_open':
        margins.push({ first: colors.dim('│ '), rest: colors.dim('│ ') });
        break;
      case 'list_item_open': {
        const first = token.info ? `${token.info}. ` : '• ';
        margins.push({ first, rest: ' '.repeat(first.length) });
        break;
      }
      case 'blockquote_close':
        if (lines.at(-1) === margin()) lines.pop();
        margins.pop();
        gap();
        break;
      case 'list_item_close':
        if (lines.at(-1) === margin()) lines.pop();
        margins.pop();
        break;
      case 'tr_open':
        (rows ??= []).push([]);
        break;
      case 'table_close':
        write(aligned(rows ?? []));
        rows = undefined;
        gap();
        break;
      default:
        if (/^(paragraph|heading|\w+_list)_close$/.test(token.type) && !token.hidden) gap();
    }
  }
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}

function inline(tokens: Token[], colors: Colors): string {
  let strong = false;
  let target = '';
  const parts = tokens.map((token) => {
    // An entity can stand for a control character.
    const text = safe(token.content);
    if (token.type.startsWith('strong')) strong = token.nesting > 0;
    if (token.type === 'link_open') target = String(token.attrGet('href'));
    if (token.type === 'link_close' && /^https?:/.test(target)) return colors.dim(` (${target})`);
    if (token.type.endsWith('break')) return '\n';
    if (token.type === 'code_inline')
      return colors.isColorSupported ? colors.cyan(text) : `\`${text}\``;
    return strong && text ? colors.bold(text) : text;
  });
  return parts.join('');
}
