import stripAnsi from 'strip-ansi';

/** Control characters, and those that reorder a line. */
const unseen = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** The engine's spelling of a byte in a file name that is not UTF-8. It is shown in octal, as git shows it. */
const rawByte = /[\u{10fe80}-\u{10feff}]/gu;

/** Text from a user or a model, without what a terminal would act on. */
export function safe(text: string): string {
  return stripAnsi(text)
    .replace(unseen, '')
    .replace(rawByte, (mark) => `\\${((mark.codePointAt(0) ?? 0) & 0xff).toString(8)}`);
}

/** For what the user is asked to allow, of which nothing may be hidden. */
export function spelledOut(text: string): string {
  return text.replace(unseen, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function indented(text: string): string {
  return safe(text).replace(/^/gm, '    ');
}
