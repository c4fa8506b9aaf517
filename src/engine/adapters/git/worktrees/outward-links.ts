import path from 'node:path';
import type { StoredChange } from '../../../model/trees';
import type { TreeStore } from '../tree-store';
import { modes, partsOf } from '../versions';

/** The changes between two trees that make a link to something outside the repository. */
export async function outwardLinks(
  trees: TreeStore,
  from: string,
  to: string,
): Promise<StoredChange[]> {
  const links = (await trees.diff(from, to)).filter((change) => change.to?.startsWith(modes.link));
  const hashOf = ({ to }: StoredChange): string => partsOf(to ?? '').hash;
  const targets = await trees.objects.read(links.map(hashOf));
  return links.filter((link) => {
    const target = String(targets.get(hashOf(link)));
    const reached = path.posix.join(path.posix.dirname(link.path), target);
    return path.isAbsolute(target) || /^\.\.(\/|$)/.test(reached);
  });
}
