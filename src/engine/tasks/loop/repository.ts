// What the engine takes from the repository's own `.taskwright` folder, and the trust that this needs.

import { refuseField, Unavailable } from '../../base/errors';
import { shorten } from '../../base/prose';
import { suggestion } from '../../base/spelling';
import type { Playbook } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import type { RepositoryConfig } from '../../model/settings';
import type { Setup } from '../../model/task';
import { playbookIn, playbooks } from '../../playbooks';
import { type Files, findPlaybook, playbookIdsIn, requireConfig } from '../../repository';

/** Checks, set-up commands and git's hooks are all code of the repository's. */
export function requireTrust({ settings }: Ports): void {
  if (!settings.trusted())
    throw new Unavailable(
      'untrusted',
      'Taskwright runs checks and git hooks only in a trusted workspace.',
    );
}

/** Returns undefined in a folder that is not trusted. Refuses a broken config. */
export function configOf(ports: Ports): RepositoryConfig | undefined {
  const files = filesOf(ports);
  return files && requireConfig(files);
}

/** Finds a playbook by its id. If its file is gone, the copy in `earlier` is used. */
export function playbookFinder(ports: Ports, earlier?: Setup): (name?: string) => Playbook {
  return (name = '') => {
    const id = name.trim().toLowerCase();
    const builtIn = id ? playbooks.find((each) => each.id === id) : playbooks[0];
    if (builtIn) return builtIn;
    const files = filesOf(ports);
    const kept = earlier?.playbook === id ? earlier.definition : undefined;
    const definition = (files && findPlaybook(files, id)) ?? kept;
    if (definition) return playbookIn({ playbook: id, definition });
    const known = [...playbooks.map((each) => each.id), ...(files ? playbookIdsIn(files) : [])];
    const untrusted = files ? '' : " A repository's own are read only once it is trusted.";
    return refuseField(
      'playbook',
      `There is no playbook "${shorten(name, 40)}". ${suggestion(id, known)}${untrusted}`,
      files ? 'no-playbook' : 'untrusted',
    );
  };
}

/** The config's command comes before that of the settings, which may be meant for other projects. */
export function worktreeSetUpOf(
  { settings }: Ports,
  { worktree }: Setup,
): { copy: string[]; command: string; source: string } {
  const { copy, command } = settings.worktreeSetUp();
  return {
    copy: [...new Set([...(worktree?.copyFiles ?? []), ...copy])],
    command: worktree?.setUpCommand || command,
    source: worktree?.setUpCommand
      ? 'worktree.setUpCommand as .taskwright/config.jsonc had it when the task was created'
      : 'the setting taskwright.worktree.setUpCommand',
  };
}

function filesOf(ports: Ports): Files | undefined {
  const { settings, directory } = ports;
  if (!settings.trusted() || !settings.trustsConfig()) return undefined;
  return {
    namesIn: (folder) => ports.listFolder(directory, folder),
    read: (file, mostBytes) => ports.readUsersText(directory, file, mostBytes),
  };
}
