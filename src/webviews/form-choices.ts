// What the form offers in one folder, from the settings and the repository's own files.

import { uniqBy } from 'lodash-es';
import {
  type Defaults,
  defaultsIn,
  playbookIn,
  playbooks,
  type RoleName,
  type Setup,
  withCoordinator,
  worksApart,
} from '../engine/api/drafts';
import type { Folder } from '../providers/folder';
import { repositoryOf } from '../providers/repositories';
import { settingValues } from '../providers/settings';
import type { Workspace } from '../providers/workspace';

export interface FolderChoices {
  key: string;
  name: string;
  defaults: Defaults;
  /** What the repository's config says, and what holds if nobody says anything. */
  workIn?: Setup['workIn'];
  whenReady?: Setup['whenReady'];
  unattended?: boolean;
  usesWorktrees: boolean;
  playbooks: PlaybookChoice[];
  /** The files of its playbooks that have a mistake. */
  brokenPlaybooks: string[];
}

export interface PlaybookChoice {
  id: string;
  name: string;
  purpose: string;
  roles: RoleName[];
  prominent: string[];
  /** Its steps have worktrees of their own, so there is no choice of where to work. */
  worksApart: boolean;
}

/** `edited` keeps its own copy of a playbook on offer. */
export function choicesIn(workspace: Workspace, folder: Folder, edited?: Setup): FolderChoices {
  const { key, name, uri } = folder;
  const { config, playbooks: definitions, mistakes } = repositoryOf(workspace, folder);
  const all = [
    ...playbooks,
    ...definitions.map((definition) => playbookIn({ definition })),
    ...(edited ? [playbookIn(edited)] : []),
  ];
  return {
    key,
    name,
    defaults: defaultsIn(settingValues(uri)),
    workIn: config?.workIn,
    whenReady: config?.whenReady,
    unattended: config?.unattended,
    usesWorktrees: workspace.machine.usesWorktrees(uri.fsPath),
    playbooks: uniqBy(all, 'id').map((playbook) => ({
      id: playbook.id,
      name: playbook.name,
      purpose: playbook.purpose,
      worksApart: worksApart(playbook),
      roles: withCoordinator(playbook.roles),
      prominent: playbook.roles.filter((role) => role.prominent).map((role) => role.name),
    })),
    brokenPlaybooks: [...new Set(mistakes.map(({ file }) => file))].filter((file) =>
      file.includes('/playbooks/'),
    ),
  };
}
