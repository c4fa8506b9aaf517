import { type Format, Tally } from './tally';

export interface LineFormat extends Format {
  read(line: string): void;
}

/** `read` returns true for the line that shows a report to be whole. */
export function format(
  runner: string,
  reader: (tally: Tally) => (line: string) => boolean | void,
): LineFormat {
  const tally = new Tally(runner);
  const read = reader(tally);
  let whole = false;
  return {
    read: (line) => void (whole = read(line) === true || whole),
    end: () => (whole ? tally : undefined),
  };
}

/** The sum of the numbers before any of these words, as in "2 failed, 1 passed". */
export function amount(summary: string, words: string): number {
  const found = summary.matchAll(new RegExp(String.raw`\b(\d{1,9}) (?:${words})\b`, 'g'));
  return [...found].reduce((sum, [, digits]) => sum + Number(digits), 0);
}
