// Made on first use, since loading their data would slow the extension's activation.
let graphemes: Intl.Segmenter | undefined;
let numbers: Intl.NumberFormat | undefined;

/** The first `most` characters as a reader counts them: an emoji or an accented letter is one. */
function firstCharacters(text: string, most: number): string[] {
  const characters: string[] = [];
  graphemes ??= new Intl.Segmenter(undefined, { granularity: 'grapheme' });
  for (const { segment } of graphemes.segment(text)) {
    if (characters.push(segment) === most) break;
  }
  return characters;
}

export function fits(text: string, most: number): boolean {
  return text.length <= most || firstCharacters(text, most + 1).length <= most;
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** One line of at most `most` characters, cut between words where the text has them. */
export function shorten(text: string, most: number): string {
  const line = oneLine(text);
  if (fits(line, most)) return line;
  const head = firstCharacters(line, most);
  const space = head.lastIndexOf(' ');
  return `${head.slice(0, space > most / 2 ? space : most - 1).join('')}…`;
}

/** Takes off the indentation that all lines share, and the blank lines around them. */
export function withoutMargin(text: string): string {
  const lines = text.trimEnd().split(/\r\n?|\n/);
  const marginOf = (line: string): number => line.length - line.trimStart().length;
  const filled = lines.filter((line) => marginOf(line) < line.length);
  const shared = filled.reduce((least, line) => Math.min(least, marginOf(line)), Infinity);
  return lines
    .slice(lines.indexOf(filled[0] ?? ''))
    .map((line) => line.slice(shared))
    .join('\n');
}

export function count(amount: number, noun: string): string {
  numbers ??= new Intl.NumberFormat('en');
  return `${numbers.format(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join('\n');
}

export function numbered(lines: string[]): string {
  return lines.map((line, index) => `${index + 1}. ${line}`).join('\n');
}

/** Joins the parts that apply, so that a part can be written as `condition && text`. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Like `paragraphs`, within one paragraph. */
export function sentences(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

export function listed(items: string[], most = 10): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** As a stopwatch shows it, such as 0:42 or 1:05:09. */
export function stopwatch(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (amount: number): string => String(amount).padStart(2, '0');
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(seconds % 60)}`;
}

export function byteSize(bytes: number): string {
  return bytes < 1e6
    ? `${Math.ceil(bytes / 1e3)} KB`
    : `${Math.round(bytes / 1e6).toLocaleString('en')} MB`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** Takes each secret out of a text, in the order given. */
export function hiding(secrets: string[], text: string): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text);
}
