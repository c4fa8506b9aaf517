import { escapeRegExp, sortBy } from 'lodash-es';

/** Returns a function that takes some names out of a text. A folder's name ends with a slash. */
export function nameHider(names: string[]): (text: string) => string {
  if (names.length === 0) return (text) => text;
  const patterns = sortBy(names, ({ length }) => -length).map(patternFor);
  const found = new RegExp(String.raw`(?<![\w.-])(?:${patterns.join('|')})(?![\w-]|\.\w)`, 'g');
  return (text) => text.replace(found, '[a local file]');
}

function patternFor(name: string): string {
  if (name.endsWith('/')) return String.raw`(?<![\w-]/)${escapeRegExp(name)}(?:[\w./-]*[\w/])?`;
  // A name such as "notes" or "1" is also a word, and is taken for a file's only in a code span.
  return /^([A-Z]?[a-z]+|\d+|[^.]{1,2})$/.test(name) ? `(?<=\`)${name}(?=\`)` : escapeRegExp(name);
}
