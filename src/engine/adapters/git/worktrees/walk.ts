import fs from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { decodeNames, encodeNames } from '../../file-names';
import { statsOf } from '../listing';

const sliceMs = 8;
export const folderStamp = '/';

/**
 * Node's synchronous file calls cost a fraction of its asynchronous ones. A long run of them calls
 * this function as it goes, and awaits any promise, so that the runner keeps answering.
 */
export function pacer(signal?: AbortSignal): () => Promise<void> | undefined {
  let since = performance.now();
  let pause: Promise<void> | undefined;
  const resume = (): void => {
    [since, pause] = [performance.now(), undefined];
  };
  return () =>
    performance.now() - since < sliceMs
      ? undefined
      : (pause ??= nextTurn(undefined, { signal }).then(resume));
}

export function childrenOf(folder: string): string[] {
  const names = fs.readdirSync(encodeNames(folder));
  return names.some((name) => name.includes('\uFFFD'))
    ? fs.readdirSync(encodeNames(folder), 'buffer').map(decodeNames)
    : names;
}

/** Visits each of `names` below `top`, and what lies in each folder for which `visit` returns true. Links are not followed. */
export async function walk(
  top: string,
  names: string[],
  visit: (name: string, stats: fs.Stats) => boolean,
  signal?: AbortSignal,
): Promise<void> {
  const pace = pacer(signal);
  const waiting = names.toReversed();
  for (let name = waiting.pop(); name !== undefined; name = waiting.pop()) {
    const stats = statsOf(`${top}/${name}`);
    if (stats && visit(name, stats) && stats.isDirectory())
      for (const child of childrenOf(`${top}/${name}`)) waiting.push(`${name}/${child}`);
    const pause = pace();
    if (pause) await pause;
  }
}

/** Differs after any write to a file, or any change of its mode. */
export function stampOf(stats: fs.Stats): string {
  return stats.isDirectory() ? folderStamp : `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
}

export function removeAll(file: string): Promise<void> {
  return fs.promises.rm(encodeNames(file), { recursive: true, force: true, maxRetries: 5 });
}
