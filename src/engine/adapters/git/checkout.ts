import path from 'node:path';
import type { Checkout } from '../../model/ports';
import { git, repositoryOf, splitOnNul } from './git';

/** It only reads the user's repository, except to put back a stash entry. */
export const gitCheckout: Checkout = {
  async uncommitted(directory) {
    const top = repositoryOf(directory);
    if (top === undefined) return undefined;
    const [status, head] = await Promise.all([
      git(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'], { cwd: top }),
      git(['rev-parse', '--verify', 'HEAD'], { cwd: top }).catch(() => undefined),
    ]);
    const paths = splitOnNul(status).map((entry) =>
      path.relative(directory, path.join(top, entry.slice(3))).replaceAll(path.sep, '/'),
    );
    return { commit: head?.trim(), paths: [...new Set(paths)] };
  },

  committed: (directory, commit, file) =>
    git(['cat-file', 'blob', `${commit}:./${file}`], { cwd: directory }).catch(() => undefined),

  async stashes(directory) {
    const list = await git(['stash', 'list', '-z', '--format=%H %gs'], { cwd: directory }).catch(
      () => '',
    );
    return splitOnNul(list).map((entry) => {
      const space = entry.indexOf(' ');
      return { commit: entry.slice(0, space), message: entry.slice(space + 1) };
    });
  },

  async putBack(directory, { commit, message }) {
    await git(['stash', 'store', '--message', message, commit], { cwd: directory });
  },
};
