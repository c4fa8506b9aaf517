// Tests that live in a file of source code, as in Rust, or in Vitest's in-source tests.

const opening =
  /^(#\[cfg\((all\()?test\b.*\]\s+(#\[.*\]\s+)*(pub(\(\w+\))? )?mod \w+ *\{|if \(import\.meta\.vitest\) *\{)/m;
const anyTest =
  /#\[(\w+::)*(test|rstest|test_case)\b|^\s*\/\/[/!] *(```|assert)|^\s*>>> |import\.meta\.vitest/gm;

export interface SplitSource {
  code: string;
  /** The file's block of tests. It is empty unless there is one, closed by a brace at the start of a line. */
  tests: string;
}

export function splitInlineTests(text: string): SplitSource {
  const start = opening.exec(text)?.index;
  const [tests] =
    /^[^]*?\n\}[^\S\n]*(\n|$)/.exec(start === undefined ? '' : text.slice(start)) ?? [];
  if (start === undefined || !tests) return { code: text, tests: '' };
  return { code: text.slice(0, start) + text.slice(start + tests.length), tests };
}

export function haveSameCode(before: string, after: string): boolean {
  return splitInlineTests(before).code.trim() === splitInlineTests(after).code.trim();
}

/** The code of one version of a file, with the tests of another. */
export function withTestsOf(text: string, other: string): string {
  const { tests } = splitInlineTests(other);
  const own = splitInlineTests(text);
  if (own.tests) return text.replace(own.tests, () => tests);
  const gap = /(\r?\n)*$/.exec(other.slice(0, other.indexOf(tests)))?.[0] ?? '';
  return tests ? text.trimEnd() + (gap || '\n') + tests : text;
}

export function addsInlineTests(before = '', after = ''): boolean {
  const [was = 0, is = 0] = [before, after].map((text) => text.match(anyTest)?.length);
  return is > was || splitInlineTests(after).tests.length > splitInlineTests(before).tests.length;
}

export function inlineTestNames(text: string): string[] {
  const names = splitInlineTests(text).tests.matchAll(
    /test\]\s+(?:#\[.*\]\s+)*(?:async )?fn (\w+)/g,
  );
  return [...names].flatMap(([, name]) => name ?? []);
}
