import { stringify } from 'csv-stringify/sync';
import type { UsageLine } from '../state/usage';

const columns = [
  'day',
  'model',
  'task',
  'title',
  'deleted',
  'schedule',
  'schedule_title',
  'cost_usd',
  'tokens',
  'requests',
  'unpriced_requests',
  'cache_read_tokens',
];

/** The byte-order mark is how Excel knows that it is UTF-8. */
export function usageCsv(lines: UsageLine[]): string {
  const rows = lines.map(
    ({
      day,
      model,
      task,
      title,
      deleted,
      schedule,
      cost,
      tokens,
      cached = 0,
      requests,
      unpriced,
    }) => [
      ...[day, model, task, title, deleted ? 'yes' : 'no', schedule?.id, schedule?.title],
      ...[
        cost === 0 && unpriced > 0 ? 'unknown' : Number(cost.toFixed(6)),
        tokens,
        requests,
        unpriced,
        cached,
      ],
    ],
  );
  return stringify([columns, ...rows], {
    bom: true,
    quoted_string: true,
    escape_formulas: true,
    record_delimiter: 'windows',
  });
}
