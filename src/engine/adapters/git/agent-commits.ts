import type { StoredVersion } from '../../model/trees';
import type { AgentCommit } from '../../results/state/result';
import { git, ownIdentity, splitOnNul } from './git';
import { type ObjectStore, readObjects } from './objects';
import { parseRawDiff, partsOf } from './versions';

/** More commits than an agent makes. A longer history is somebody else's, and is flattened. */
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

  const diff = [
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--no-commit-id',
    '--root',
    '--ignore-submodules',
  ];
  const commits: AgentCommit[] = [];
  for (const entry of entries.reverse()) {
    const id = entry.slice(0, entry.indexOf(' '));
    const changes = parseRawDiff(await git([...diff, id], { cwd }));
    const versions = changes.flatMap(({ from, to }) => [from ?? [], to ?? []].flat());
    const contents = await readObjects(
      versions.map((each) => partsOf(each).hash),
      { cwd },
    );
    // The worktree's repository may name its objects by another hash than ours.
    const copy = (version: StoredVersion | null): StoredVersion | null => {
      const { mode, hash } = partsOf(version ?? '');
      const content = contents.get(hash);
      if (version && !content) throw new Error(`The repository lacks the object ${hash}.`);
      return content ? objects.storeFile({ mode, content }) : null;
    };
    commits.push({
      id,
      message: entry.slice(entry.indexOf('\n') + 1).trim(),
      changes: changes.map(({ path, from, to }) => ({ path, from: copy(from), to: copy(to) })),
    });
  }
  return commits;
}
