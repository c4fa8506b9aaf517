// The parts of a pull request's body that Taskwright keeps current. Each lies between two comments,
// and the first has a digest of it, which shows whether a person has edited it since.

import { digestOf } from '../../base/digest';

/** `notes` are what a reviewer must not miss, and stand first. */
export type Blocks = Record<'notes' | 'proof', string>;

const checksum = (text: string): string =>
  digestOf(text.replaceAll('\r\n', '\n').trim()).slice(0, 8);

export function block(name: keyof Blocks, markdown: string): string {
  const text = markdown.replaceAll('<!--', '<!\u2060--');
  return `<!-- taskwright:${name} ${checksum(text)} -->\n\n${text && `${text}\n\n`}<!-- /taskwright:${name} -->`;
}

/** A block that a person has edited stays as it is, and a current one follows it. One that they deleted stays away. */
export function withBlocks(body: string, blocks: Blocks): string {
  let result = body;
  for (const name of ['notes', 'proof'] as const) {
    const pattern = `<!-- taskwright:${name} (\\w+) -->([^]*?)<!-- /taskwright:${name} -->`;
    const last = [...result.matchAll(new RegExp(pattern, 'g'))].at(-1);
    const current = block(name, blocks[name]);
    if (!last || current.startsWith(`<!-- taskwright:${name} ${last[1]} `)) continue;
    const end = last.index + last[0].length;
    const isUntouched = checksum(last[2] ?? '') === last[1];
    const before = isUntouched ? result.slice(0, last.index) : `${result.slice(0, end)}\n\n`;
    result = before + current + result.slice(end);
  }
  return result;
}

/** The body as a host shows it. */
export function withoutComments(body: string): string {
  return body.replace(/<!--[^]*?-->\s*/g, '');
}
