// Carries what a step has done to ignored files, such as an install, between its lane and its task.

import fs from 'node:fs';
import path from 'node:path';
import type { IgnoredExchange } from '../../../model/git-ports';
import { readJson, writeJson } from '../../system';
import { listIgnored, realFolders, statsOf } from '../listing';
import { Copies, removeUnlessFull } from './copies';
import type { Surroundings } from './ignored-files';
import { copyGroups, type Place } from './place';
import { survey } from './survey';
import { stampOf } from './walk';

const record = 'exchanged.json';

/** A file's stamps on both sides when it was last carried. That of a missing file is empty. */
type Stamps = Record<'lane' | 'task', string>;

/** Only what the giving side has changed since the last exchange is carried, so a lane never undoes another's work. */
export async function exchangeIgnored(
  places: Record<'lane' | 'task', Place>,
  { giver, except }: Pick<IgnoredExchange, 'giver' | 'except'>,
  { store, emptyRepository }: Surroundings,
): Promise<void> {
  const [from, to] = [places[giver], places[giver === 'lane' ? 'task' : 'lane']];
  const [fromRoot, toRoot, laneRoot, taskRoot] = [
    from.root,
    to.root,
    places.lane.root,
    places.task.root,
  ];
  const carried = new Map(readJson<[string, Stamps][]>(places.lane.file(record)));
  const groups = copyGroups.map((group) => from.copies(group));
  const tracked = new Set([...to.checkedOut, ...except]);
  const isCheckedOut = (name: string): boolean => tracked.has(name);
  const lastStampOf = (name: string): string =>
    carried.get(name)?.[giver] ?? groups.find((each) => each.has(name))?.stampOf(name) ?? '';

  const roots = await listIgnored(fromRoot, emptyRepository);
  const { originals } = await survey({ top: fromRoot, store, isCheckedOut }, roots, {
    wanted: roots,
    mostBytes: Infinity,
  });
  const changed = originals.filter(({ name, stamp }) => stamp !== lastStampOf(name));
  const present = new Set(originals.map(({ name }) => name));
  const deleted = [...carried.keys(), ...groups.flatMap((each) => each.names)].filter(
    (name) =>
      !present.has(name) && !isCheckedOut(name) && lastStampOf(name) && !stampIn(fromRoot, name),
  );
  if (changed.length + deleted.length === 0) return;

  const isFolder = realFolders(toRoot);
  for (const name of deleted.sort().reverse())
    if (isFolder(path.posix.dirname(name))) removeUnlessFull(`${toRoot}/${name}`);
  // These copies are in no worktree's own record, so they do not outlast the task.
  const copies = new Copies(to.file('unrecorded'), toRoot, to.facts?.madeAt ?? 0);
  await copies.update(changed, { from: fromRoot, isCheckedOut });
  for (const name of [...deleted, ...changed.map((each) => each.name)])
    carried.set(name, { lane: stampIn(laneRoot, name), task: stampIn(taskRoot, name) });
  writeJson(places.lane.file(record), [...carried]);
}

/** Call this when a worktree gets a new tenant. */
export function forgetExchanges(place: Place): void {
  fs.rmSync(place.file(record), { force: true });
}

function stampIn(root: string, name: string): string {
  const stats = statsOf(`${root}/${name}`);
  return stats ? stampOf(stats) : '';
}
