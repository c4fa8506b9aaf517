import fs from 'node:fs';
import path from 'node:path';
import MarkdownIt from 'markdown-it';
import { isHarmlessLink } from '../engine/api/text';

/** Markup that this module made, and that a page may therefore insert. */
export interface Html {
  html: string;
}

const renderer = new MarkdownIt({ html: false }).disable('image');
renderer.validateLink = isHarmlessLink;
const { escapeHtml } = renderer.utils;

renderer.renderer.rules.code_inline = (tokens, index, _options, env) => {
  const text = tokens[index]?.content ?? '';
  const code = `<code>${escapeHtml(text)}</code>`;
  const directory = env?.directory as string | undefined;
  const linkable =
    directory && tokens[index - 1]?.type !== 'link_open' && findFile(directory, text);
  return linkable ? `<a href="#" data-file="${escapeHtml(text)}">${code}</a>` : code;
};

// A long block scrolls, so the keyboard must be able to reach it.
renderer.renderer.rules.fence = (tokens, index) =>
  `<pre tabindex="0"><code>${escapeHtml(tokens[index]?.content ?? '')}</code></pre>\n`;

renderer.renderer.rules.link_open = (tokens, index) => {
  const href = String(tokens[index]?.attrGet('href'));
  if (/^https?:/i.test(href)) return `<a href="${escapeHtml(href)}">`;
  return `<a href="#" data-file="${escapeHtml(renderer.normalizeLinkText(href))}">`;
};

/** `level` is that of the heading which the Markdown sits under. Without `directory`, no file's name is a link. */
export function toHtml(markdown: string, directory?: string, level = 1): Html {
  const env = { directory };
  const tokens = renderer.parse(markdown, env);
  for (const token of tokens.filter(({ type }) => type.startsWith('heading_'))) {
    // A heading inside a quote is a model's, and has no place in the page's outline.
    token.tag = token.level > 0 ? 'p' : `h${Math.min(6, Number(token.tag.slice(1)) + level - 1)}`;
    if (token.level > 0 && token.nesting === 1) token.attrSet('class', 'quoted-heading');
  }
  return { html: renderer.renderer.render(tokens, renderer.options, env) };
}

/** Resolves `src/a.ts`, `src/a.ts:12` or `src/a.ts#L12`, if that is a file inside `directory`. */
export function findFile(
  directory: string,
  reference: string,
): { file: string; line: number } | undefined {
  const [, name = '', line = '1'] =
    /^([^\0]{1,300}?)(?:(?::|#L)(\d+)(?:[-:]L?\d+)?)?$/.exec(reference) ?? [];
  const file = path.resolve(directory, name);
  const isFile =
    file.startsWith(directory + path.sep) && fs.existsSync(file) && fs.statSync(file).isFile();
  return isFile ? { file, line: Number(line) } : undefined;
}
