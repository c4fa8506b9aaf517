const tags = [
  'comment',
  'failed-check',
  'followed-conversations',
  'message',
  'new-commits',
  'previous-run',
  'quoted-data',
  'shown-diff',
  'shown-file',
] as const;

const tagStart = new RegExp(String.raw`<(?=\s*/?\s*(${tags.join('|')})\b)`, 'gi');

/** Marks text from outside as data. Nothing in it can close this block, or open another. */
export function dataBlock(
  tag: (typeof tags)[number],
  text: string,
  attributes: Record<string, string> = {},
): string {
  const inert = (some: string): string => some.replace(tagStart, '‹');
  const named = Object.entries(attributes).map(
    ([name, value]) => ` ${name}=${inert(JSON.stringify(value))}`,
  );
  return `<${tag}${named.join('')}>\n${inert(text)}\n</${tag}>`;
}
