import os from 'node:os';
import { activation, editor } from './editor';
import { type Figure, type Options, type Spread, spread } from './figure';
import { handOffs } from './hand-offs';
import { idle } from './idle';
import { landing } from './landing';
import { longList } from './long-list';
import { longPlan, races } from './races';
import { results } from './results';
import { list, listAll, memory } from './runner';
import { sandbox } from './sandbox';
import { debugJob, slowSuite, smallJob } from './small-job';
import { snapshots } from './snapshots';
import { store } from './store';
import { transcript } from './transcript';
import { worktrees } from './worktrees';

const parts: Record<string, (options: Options) => Promise<Figure[]>> = {
  'small-job': smallJob,
  'slow-suite': slowSuite,
  debug: debugJob,
  worktrees,
  races,
  'long-plan': longPlan,
  'hand-offs': handOffs,
  sandbox,
  'long-list': longList,
  list,
  'list-all': listAll,
  memory,
  store,
  snapshots,
  results,
  landing,
  activation,
  editor,
  transcript,
  idle,
};

export const partNames = Object.keys(parts);

export async function measure(
  chosen: string[],
  { json, ...options }: Options & { json?: boolean },
) {
  const figures: Figure[] = [];
  for (const name of chosen) {
    console.error(`Measuring: ${name}…`);
    figures.push(...(await parts[name](options)));
  }
  const judged = figures.map((figure) => {
    const { value, against, atMost } = figure;
    const ratio = against && value.median / against.median;
    return {
      ...figure,
      ratio,
      met: atMost === undefined ? undefined : (ratio ?? value.median) <= atMost,
    };
  });
  const machine = `${os.availableParallelism()} cores, ${os.platform()}, Node ${process.versions.node}`;
  if (json) return JSON.stringify({ ...options, machine, results: judged }, null, 2);

  const rows = judged.map(({ measure, unit, value, against, limit, ratio, atMost, met }) => [
    measure,
    described(value, unit),
    against ? described(against, unit) : '',
    limit === undefined ? '' : described(spread(limit), unit),
    ratio?.toFixed(2) ?? '',
    atMost === undefined ? '' : `≤ ${atMost} ${met ? 'met' : 'MISSED'}`,
  ]);
  const table = [['Measure', 'Median (min–max)', 'Against', 'Limit', 'Ratio', 'Target'], ...rows];
  const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
  return [
    `OpenCode ${options.generation}, ${options.runs} runs, ${machine}`,
    ...table.map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    ),
  ].join('\n');
}

function described({ median, min, max }: Spread, unit: string) {
  const short = (value: number) => Number(value.toPrecision(3));
  return `${short(median)} ${unit}${min === max ? '' : ` (${short(min)}–${short(max)})`}`;
}
