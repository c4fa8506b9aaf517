import { stringify } from 'csv-stringify/sync';
import type { UsageLine } from '../state/usage';

const columns: Record<string, (line: UsageLine) => string | number | undefined> = {
  day: ({ day }) => day,
  model: ({ model }) => model,
  task: ({ task }) => task,
  title: ({ title }) => title,
  deleted: ({ deleted }) => (deleted ? 'yes' : 'no'),
  schedule: ({ schedule }) => schedule?.id,
  schedule_title: ({ schedule }) => schedule?.title,
  cost_usd: ({ cost, unpriced }) =>
    cost === 0 && unpriced > 0 ? 'unknown' : Number(cost.toFixed(6)),
  tokens: ({ tokens }) => tokens,
  requests: ({ requests }) => requests,
  unpriced_requests: ({ unpriced }) => unpriced,
  cache_read_tokens: ({ cached = 0 }) => cached,
};

export function usageCsv(lines: UsageLine[]): string {
  const rows = lines.map((line) => Object.values(columns).map((cell) => cell(line)));
  return stringify([Object.keys(columns), ...rows], {
    // Excel needs the byte-order mark to read the file as UTF-8.
    bom: true,
    quoted_string: true,
    escape_formulas: true,
    record_delimiter: 'windows',
  });
}
