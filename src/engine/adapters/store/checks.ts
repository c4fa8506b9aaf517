import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { sortBy } from 'lodash-es';
import writeFileAtomic from 'write-file-atomic';
import { formatVersion } from '../../model/events';
import type { CheckChoice, CheckStore, KeptRun } from '../../model/ports';

const mostResults = 200;

/** `checks.json` has the user's choice, and `results` a file for each run that is kept. */
export function checkStoreAt(root: string): CheckStore {
  const results = path.join(root, 'results');
  const choice = path.join(root, 'checks.json');
  const fileOf = (key: string[]): string =>
    path.join(results, `${createHash('sha256').update(JSON.stringify(key)).digest('hex')}.json`);
  return {
    result: (key) => read<KeptRun>(fileOf(key)),
    keep(key, run) {
      write(fileOf(key), run);
      const files = fs.readdirSync(results).map((name) => path.join(results, name));
      if (files.length <= mostResults) return;
      for (const file of sortBy(files, (each) => fs.statSync(each).mtimeMs).slice(0, -mostResults))
        fs.rmSync(file);
    },
    choice: () => read<CheckChoice>(choice),
    remember: (chosen) => write(choice, chosen),
  };
}

function read<T>(file: string): T | undefined {
  try {
    const { format, value } = JSON.parse(fs.readFileSync(file, 'utf8')) as {
      format: number;
      value: T;
    };
    return format <= formatVersion ? value : undefined;
  } catch {
    return undefined;
  }
}

function write(file: string, value: unknown): void {
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(file, JSON.stringify({ format: formatVersion, value }), { mode: 0o600 });
}
