// Reads a repository's `.taskwright` folder. A file with a mistake is left out, and the others load.

import { messageOf, Refusal } from '../base/errors';
import { limits } from '../base/limits';
import type { PlaybookDefinition } from '../model/playbook-definition';
import type { RepositoryConfig } from '../model/settings';
import { playbookIn, playbooks as builtIn } from '../playbooks';
import { briefFolder, readBrief, type RepositoryBrief, type RolesByPlaybook } from './brief';
import { configFile, readConfig } from './config';
import { type Mistake, mistakeText, type Reading } from './mistakes';
import { playbookFolder, playbookIdOf, readPlaybook } from './playbook';

/** By paths from the project's folder. */
export interface Files {
  namesIn(folder: string): string[];
  /** Nothing, if it is not there. Throws for one that cannot be read, or is over `mostBytes`. */
  read(file: string, mostBytes: number): string | undefined;
}

export interface Repository {
  /** Absent if it has a mistake. */
  config?: RepositoryConfig;
  briefs: RepositoryBrief[];
  playbooks: PlaybookDefinition[];
  mistakes: Mistake[];
}

export function readRepository(files: Files): Repository {
  const config = configIn(files);
  const playbooks = readAll(files, playbookFolder, readPlaybook, ({ id }) => id);
  // A playbook's own mistake is not repeated in each brief that names it.
  const definitions = playbooks.flatMap(({ value }) => value ?? []);
  const roles: RolesByPlaybook = new Map([
    ...playbookIdsIn(files).map((id) => [id, undefined] as const),
    ...rolesByPlaybook(definitions),
  ]);
  const briefs = readAll(
    files,
    briefFolder,
    (file, text) => readBrief(file, text, roles),
    ({ name }) => name,
  );
  return {
    config: config.value,
    briefs: briefs.flatMap(({ value }) => value ?? []),
    playbooks: definitions,
    mistakes: [
      ...[config, ...playbooks, ...briefs].flatMap(({ mistakes = [] }) => mistakes),
      ...straysIn(files),
    ],
  };
}

/** `worker` stands in for every role that has no profile of its own. */
export function rolesByPlaybook(definitions: PlaybookDefinition[]): RolesByPlaybook {
  const own = definitions.map((definition) => playbookIn({ playbook: definition.id, definition }));
  return new Map(
    [...builtIn, ...own].map(({ id, roles, freeRoles, revision }) => {
      const names = [...roles, ...(revision?.role ? [revision.role] : [])].map(({ name }) => name);
      return [id, freeRoles ? undefined : [...new Set(['coordinator', ...names, 'worker'])]];
    }),
  );
}

/** Refuses one with a mistake, since going on without it would drop its checks. */
export function requireConfig(files: Files): RepositoryConfig {
  return required(configIn(files));
}

/** Nothing, if no file has that id. Refuses one with a mistake. */
export function findPlaybook(files: Files, id: string): PlaybookDefinition | undefined {
  const file = markdownIn(files, playbookFolder).find((each) => playbookIdOf(each) === id);
  return file ? required(readFile(files, file, readPlaybook), 'playbook') : undefined;
}

export function playbookIdsIn(files: Files): string[] {
  return markdownIn(files, playbookFolder).map(playbookIdOf);
}

function required<T>({ value, mistakes }: Reading<T>, field?: string): T {
  if (!mistakes) return value;
  const message = mistakes.slice(0, 5).map(mistakeText).join('\n');
  throw new Refusal('invalid', message, {
    fields: field ? { [field]: message } : {},
    paths: [...new Set(mistakes.map(({ file }) => file))],
  });
}

function configIn(files: Files): Reading<RepositoryConfig> {
  const names = files.namesIn('.taskwright');
  const misnamed =
    !names.includes('config.jsonc') &&
    names.find((name) => /^config\.(json[c5]?|ya?ml)$/i.test(name));
  if (!misnamed) return readFile(files, configFile, (_, text) => readConfig(text));
  const message =
    'Taskwright reads only config.jsonc. Rename this file, so that its checks are used.';
  return { mistakes: [{ file: `.taskwright/${misnamed}`, line: 1, message }] };
}

function readAll<T>(
  files: Files,
  folder: string,
  read: (file: string, text: string) => Reading<T>,
  nameOf: (value: T) => string,
): Reading<T>[] {
  const taken = new Map<string, string>();
  return markdownIn(files, folder).map((file, index) => {
    const wrong = (message: string): Reading<T> => ({ mistakes: [{ file, line: 1, message }] });
    if (index >= limits.briefs) return wrong(`Only ${limits.briefs} files of a folder are read.`);
    const reading = readFile(files, file, read);
    if (reading.mistakes) return reading;
    const name = nameOf(reading.value).toLowerCase();
    if (taken.has(name)) return wrong(`${taken.get(name)} has the name "${name}" already.`);
    taken.set(name, file);
    return reading;
  });
}

function readFile<T>(
  files: Files,
  file: string,
  read: (file: string, text: string) => Reading<T>,
): Reading<T> {
  try {
    return read(file, files.read(file, limits.repositoryFileBytes) ?? '');
  } catch (error) {
    return { mistakes: [{ file, line: 1, message: messageOf(error).replace(file, 'This file') }] };
  }
}

/** What was surely meant to be read, and is not. */
function straysIn(files: Files): Mistake[] {
  const misnamed = [briefFolder, playbookFolder].flatMap((folder) =>
    files
      .namesIn(folder)
      .filter((name) => /^[^.].*\.(markdown|mdx|txt|ya?ml|jsonc?)$/i.test(name))
      .map((name) => ({
        file: `${folder}/${name}`,
        line: 1,
        message: 'Only files that end in .md are read.',
      })),
  );
  const misplaced = [briefFolder, playbookFolder].flatMap((folder) =>
    markdownIn(files, folder.slice(0, -1)).map((file) => ({
      file,
      line: 1,
      message: `Move it to ${folder}, where it is read.`,
    })),
  );
  return [...misnamed, ...misplaced];
}

/** A README explains the folder to people. */
function markdownIn(files: Files, folder: string): string[] {
  return files
    .namesIn(folder)
    .filter((name) => /^(?!\.|readme\.md$).*\.md$/i.test(name))
    .sort()
    .map((name) => `${folder}/${name}`);
}
