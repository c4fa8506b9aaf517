import type { AgentCommit } from '../../results/state/result';
import { git, gitBytes, ownIdentity, splitOnNul } from './git';
import type { ObjectStore } from './objects';
import { changesIn, partsOf } from './trees';

/** More than an agent makes. A history beyond it is somebody else's, and is flattened. */
const mostCommits = 200;

/** The commits in a worktree after those that it began with, oldest first. Their files are copied into `objects`. */
export async function agentCommitsIn(
  cwd: string,
  start: string | undefined,
  objects: ObjectStore,
): Promise<AgentCommit[]> {
  const known = start ? [start, '--remotes'] : ['--branches', '--remotes'];
  const format = ['-z', '--no-show-signature', '--format=%H %an <%ae>%n%B'];
  const args = ['log', '--first-parent', '--no-merges', `-${mostCommits + 1}`, ...format];
  const log = splitOnNul(
    await git([...args, 'HEAD', '--not', ...known, '--'], { cwd }).catch(() => ''),
  );
  const own = log.findIndex((entry) =>
    entry.split('\n', 1)[0]?.endsWith(` ${ownIdentity.GIT_AUTHOR_NAME} <>`),
  );
  const entries = own < 0 ? log : log.slice(0, own);
  if (entries.length > mostCommits) return [];

  const copied = async (version: string | null): Promise<string | null> => {
    if (version === null) return null;
    const { mode, hash } = partsOf(version);
    return `${mode}:${await objects.store(await gitBytes(['cat-file', 'blob', hash], { cwd }))}`;
  };
  const commits: AgentCommit[] = [];
  for (const entry of entries.reverse()) {
    const id = entry.slice(0, entry.indexOf(' '));
    const diff = [
      'diff-tree',
      '-r',
      '-z',
      '--no-renames',
      '--no-commit-id',
      '--root',
      '--ignore-submodules',
    ];
    const changes = [];
    for (const { path, from, to } of changesIn(await git([...diff, id], { cwd })))
      changes.push({ path, from: await copied(from), to: await copied(to) });
    commits.push({ id, message: entry.slice(entry.indexOf('\n') + 1).trim(), changes });
  }
  return commits;
}
