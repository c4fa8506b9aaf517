import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import {
  cachedText,
  chartMeasure,
  costText,
  limitText,
  type UsageGroup,
  usageSummary,
} from '../../engine/api/text';
import type { UsageCalls, UsageModel } from '../usage';
import { Link, Notice } from './content';
import { Button, Problem, Select } from './controls';
import { useHost } from './host';

export function UsagePage({ model }: { model: UsageModel }): VNode {
  const { call, failure } = useHost<UsageCalls>();
  const { title, month, months, zone, total, groups, limit } = model;
  const setLimit = (
    <Link onClick={() => call('setLimit')}>
      {limit ? 'Change the limit' : 'Set a monthly limit'}
    </Link>
  );
  return (
    <div class="usage">
      <h1>{title}</h1>
      <div class="period">
        <Select
          label="Period"
          value={month}
          choices={months}
          onChange={(value) => void call('showMonth', value)}
        />
        <Button disabled={total.requests === 0} onClick={() => call('exportCsv')}>
          Export CSV…
        </Button>
      </div>
      <Problem text={failure?.message} />
      {limit?.state === 'near' || limit?.state === 'reached' ? (
        <Notice>
          <p>{limitText(limit)}</p>
          <div class="actions">
            <Button primary={limit.state === 'reached'} onClick={() => call('lift')}>
              Lift for This Month
            </Button>
            {setLimit}
          </div>
        </Notice>
      ) : (
        <p>
          {limit && limitText(limit)} {setLimit}
        </p>
      )}
      {total.requests === 0 ? (
        <p class="hint">No model was asked in this period.</p>
      ) : (
        <>
          <p class="total">{usageSummary(total)}</p>
          <Chart {...model} />
          <Table by="Model" groups={groups.model} />
          <Table by="Schedule" groups={groups.schedule} />
          <Table by="Task" groups={groups.task} onOpen={(task) => call('openTask', task)} />
          <Table by="Day" groups={groups.day.toReversed()} />
          <p class="hint">
            Days are in the time zone {zone}.
            {total.unpriced > 0 &&
              ' “Unknown” is a model for which OpenCode has no price, or a free one.'}
          </p>
        </>
      )}
    </div>
  );
}

const dayMs = 86_400_000;
const mostDays = 366;

/** A bar for each day of the month, or of the last year with any use. The table by day has the same figures. */
function Chart({ month, total, groups: { day: days } }: UsageModel): VNode {
  const measure = chartMeasure(total);
  const first = new Date(month ? `${month}-01` : (days[0]?.key ?? 0));
  const last = month
    ? Date.UTC(first.getUTCFullYear(), first.getUTCMonth() + 1, 0)
    : Date.parse(days.at(-1)?.key ?? '');
  const length = Math.min(mostDays, Math.max(month ? 0 : 28, (last - first.getTime()) / dayMs + 1));
  const dateAt = (index: number): string =>
    new Date(last - (length - 1 - index) * dayMs).toISOString().slice(0, 10);
  const highest = days.reduce((a, b) => (b[measure] > a[measure] ? b : a));
  const peak = measure === 'cost' ? costText(highest) : highest.tokens.toLocaleString('en');
  const caption = `${measure === 'cost' ? 'Cost' : 'Tokens'} by day, up to ${peak}`;
  return (
    <figure>
      <figcaption class="hint">{caption}</figcaption>
      <svg role="img" aria-label={caption} viewBox={`0 0 ${length} 100`} preserveAspectRatio="none">
        {days.map((day) => {
          const height = Math.max(1, (100 * day[measure]) / (highest[measure] || 1));
          const x = length - 1 - (last - Date.parse(day.key)) / dayMs;
          return (
            <rect key={day.key} x={x + 0.1} y={100 - height} width={0.8} height={height}>
              <title>{`${day.key}: ${usageSummary(day)}`}</title>
            </rect>
          );
        })}
      </svg>
      <div class="axis hint">
        <span>{dateAt(0)}</span>
        <span>{dateAt(length - 1)}</span>
      </div>
    </figure>
  );
}

const firstRows = 10;

function Table(props: {
  by: string;
  groups: UsageGroup[];
  onOpen?: (key: string) => unknown;
}): VNode | null {
  const { by, groups, onOpen } = props;
  const [showsAll, setShowsAll] = useState(false);
  if (groups.length === 0) return null;
  return (
    <>
      <h2>By {by.toLowerCase()}</h2>
      <table>
        <thead>
          <tr>
            {[by, 'Cost', 'Tokens', 'Requests'].map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(showsAll ? groups : groups.slice(0, firstRows)).map((group) => (
            <tr key={group.key}>
              <td>
                {onOpen && !group.deleted ? (
                  <Link onClick={() => onOpen(group.key)}>{group.name}</Link>
                ) : (
                  group.name
                )}
                {group.deleted && <span class="hint"> (deleted)</span>}
              </td>
              <td>{costText(group)}</td>
              <td>
                {group.tokens.toLocaleString('en')}
                <span class="hint">{cachedText(group)}</span>
              </td>
              <td>{group.requests.toLocaleString('en')}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {!showsAll && groups.length > firstRows && (
        <Link onClick={() => setShowsAll(true)}>Show all {groups.length}</Link>
      )}
    </>
  );
}
