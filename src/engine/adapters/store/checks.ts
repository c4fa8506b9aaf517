import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sortBy, union } from 'lodash-es';
import { formatVersion } from '../../model/events';
import type { CheckChoice, CheckStore, KeptRun } from '../../model/ports';
import { readJson, writeJson } from '../system';

const mostResults = 200;
const mostAccepted = 100;

/** `checks.json` has the user's choice, `accepted.json` the failures that they accept, and `results` a file for each run. */
export function checkStoreAt(root: string): CheckStore {
  const results = path.join(root, 'results');
  const choice = path.join(root, 'checks.json');
  const accepted = path.join(root, 'accepted.json');
  const hashOf = (key: string[]): string =>
    createHash('sha256').update(JSON.stringify(key)).digest('hex');
  const fileOf = (key: string[]): string => path.join(results, `${hashOf(key)}.json`);
  return {
    result: (key) => read<KeptRun>(fileOf(key)),
    keep(key, run) {
      write(fileOf(key), run);
      const files = fs.readdirSync(results).map((name) => path.join(results, name));
      if (files.length <= mostResults) return;
      for (const file of sortBy(files, (each) => fs.statSync(each).mtimeMs).slice(0, -mostResults))
        fs.rmSync(file);
    },
    isAccepted: (key) => read<string[]>(accepted)?.includes(hashOf(key)) ?? false,
    accept: (key) =>
      write(accepted, union([hashOf(key)], read<string[]>(accepted)).slice(0, mostAccepted)),
    choice: () => read<CheckChoice>(choice),
    remember: (chosen) => write(choice, chosen),
  };
}

function read<T>(file: string): T | undefined {
  const stored = readJson<{ format: number; value: T }>(file);
  return stored && stored.format <= formatVersion ? stored.value : undefined;
}

function write(file: string, value: unknown): void {
  writeJson(file, { format: formatVersion, value });
}
