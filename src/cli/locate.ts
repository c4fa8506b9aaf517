// Which folder a command acts on, by the shell's folder or by a typed id.

import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { uniq } from 'lodash-es';
import { idsIn, storeFolder } from '../engine/api/client';
import { Refusal } from '../engine/api/errors';
import { listed } from '../engine/api/text';
import { Exit } from './exit';
import type { Host } from './host';

export interface Subject {
  kind: 'tasks' | 'schedules';
  /** The starts of ids, in lower case. */
  typed: string[];
}

export function hasConfig(folder: string): boolean {
  return fs.existsSync(path.join(folder, '.taskwright'));
}

const manifests = ['package.json', 'pyproject.toml', 'Cargo.toml', 'go.mod', 'Makefile'];

/**
 * The nearest folder of the same repository that has tasks or a config, so that its required checks
 * hold in its subfolders too. The user's home is never that, even if git keeps its dotfiles. Nothing
 * above a package is either, since a command such as `npm test` would mean something else there.
 */
export function projectAround({ installation }: Host, here: string): string {
  const storeOf = (folder: string): string => storeFolder(installation.home, folder);
  if (fs.existsSync(storeOf(here))) return here;
  let nearest: string | undefined;
  for (let folder = here; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if (folder === (installation.env.HOME || os.homedir())) break;
    const has = (name: string): boolean => fs.existsSync(path.join(folder, name));
    if (!nearest && (hasConfig(folder) || idsIn(storeOf(folder), 'tasks').length > 0))
      nearest = folder;
    if (!nearest && manifests.some(has)) break;
    if (has('.git')) return nearest ?? here;
  }
  return here;
}

/** A shorter start could be a slip, and must not stop a task in a folder that the user is not thinking of. */
const leastElsewhere = 3;

/** An id of `here` wins over the same start in another folder. Returns undefined if no folder has the ids. */
export function folderWith(host: Host, here: string, { kind, typed }: Subject): string | undefined {
  if (typed.length === 0) return undefined;
  const own = idsIn(storeFolder(host.installation.home, here), kind);
  const [folder, ...others] = uniq(
    typed.flatMap((start) => {
      if (own.some((id) => id.startsWith(start))) return here;
      return start.length < leastElsewhere ? [] : (folderElsewhere(host, kind, start) ?? []);
    }),
  );
  if (folder && others.length > 0)
    throw new Exit(
      'wrongCall',
      `Those ids belong to different folders: ${listed([folder, ...others])}. Give one folder's at a time.`,
    );
  return folder;
}

function folderElsewhere(host: Host, kind: Subject['kind'], start: string): string | undefined {
  const found = host.openAllProjects(host.installation).find(kind, start);
  if (found.length > 1) {
    const all = listed(found.map(({ id, directory }) => `${id} (in ${directory})`));
    throw new Exit('wrongCall', `"${start}" matches more than one id: ${all}.`);
  }
  const [only] = found;
  if (only && !fs.existsSync(only.directory))
    throw new Refusal(
      'not-found',
      `${only.id} belongs to ${only.directory}, and that folder has been moved or deleted. Put it back to use its tasks, or delete ${storeFolder(host.installation.home, only.directory)} to remove them.`,
      { reason: 'folder-missing' },
    );
  return only?.directory;
}
