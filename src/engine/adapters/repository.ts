// A repository's `.taskwright` folder on the disk, for clients, which read it without a runner.

import fs from 'node:fs';
import path from 'node:path';
import { pickBy } from 'lodash-es';
import type { RepositoryFolder } from '../api/runner';
import { Refusal } from '../base/errors';
import { readRepository, rolesByPlaybook } from '../repository';
import { briefFileFor, briefText, readBrief } from '../repository/brief';
import { configFile } from '../repository/config';
import { firstConfig } from '../repository/first-config';
import { listFolder, namesIn, readFile, readUsersText } from './system';

/** `examples` is the folder with the playbooks and briefs that Taskwright ships. */
export function repositoryFolder(directory: string, examples: string): RepositoryFolder {
  /** Returns false if the file is there already. */
  function create(file: string, text: string, replace = false): boolean {
    const target = path.join(directory, file);
    if (!replace && fs.existsSync(target)) return false;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    fs.writeFileSync(target, text);
    return true;
  }

  const folder: RepositoryFolder = {
    read: (unsaved = {}) =>
      readRepository({
        namesIn: (name) => listFolder(directory, name),
        read: (file, mostBytes) => {
          const saved = readUsersText(directory, file, mostBytes);
          return unsaved[file]?.slice(0, mostBytes) ?? saved;
        },
      }),

    setUp({ withExamples }) {
      const shipped = (withExamples ? ['playbooks', 'briefs'] : []).flatMap((kind) =>
        namesIn(path.join(examples, kind)).map((name) => `${kind}/${name}`),
      );
      return [
        { file: configFile, text: firstConfig((name) => readFile(directory, name)) },
        ...shipped.map((name) => ({
          file: `.taskwright/${name}`,
          text: readFile(examples, name) ?? '',
        })),
      ].map(({ file, text }) => ({ file, isNew: create(file, text) }));
    },

    saveBrief(wanted, { replace = false } = {}) {
      const { briefs, playbooks } = folder.read();
      // A form or a task may hold profiles for roles that this playbook does not have.
      const roles = rolesByPlaybook(playbooks).get(wanted.playbook ?? '');
      const brief = roles
        ? { ...wanted, profiles: pickBy(wanted.profiles, (_, role) => roles.includes(role)) }
        : wanted;
      const namesake = briefs.find(({ name }) => name.toLowerCase() === brief.name.toLowerCase());
      const [file, text] = [namesake?.file ?? briefFileFor(brief.name), briefText(brief)];
      const [mistake] =
        readBrief(file, text, new Map([[brief.playbook ?? '', roles]])).mistakes ?? [];
      if (mistake) throw new Refusal('invalid', `The brief was not saved. ${mistake.message}`);
      return { file, isSaved: create(file, text, replace) };
    },
  };
  return folder;
}
