// A file's name is bytes, and need not be UTF-8. A byte that is not valid UTF-8 is spelled as a
// private-use character, so that the name survives in a journal and leads back to the same file.

import { isUtf8 } from 'node:buffer';

const escapeBase = 0x10fe00;
const escaped = /([\u{10fe80}-\u{10feff}])/u;
const sequence =
  /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

export function decodeNames(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(sequence, (found) => {
    const part = Buffer.from(found, 'latin1');
    return isUtf8(part)
      ? part.toString()
      : String.fromCodePoint(...[...part].map((byte) => escapeBase + byte));
  });
}

/** The result is for `fs` or for a program's input. A command line cannot carry a `Buffer`. */
export function encodeNames(text: string): string | Buffer {
  // Every escaped byte begins with this surrogate, which is far quicker to search for.
  if (!text.includes('\udbff')) return text;
  const bytesOf = (part: string, index: number): Buffer =>
    index % 2 ? Buffer.of((part.codePointAt(0) ?? 0) - escapeBase) : Buffer.from(part);
  return Buffer.concat(text.split(escaped).map(bytesOf));
}
