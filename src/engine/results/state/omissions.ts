import { union } from 'lodash-es';
import { isAtOrBelow } from '../../base/paths';

/** The files of a worktree that git does not see, or that its result cannot hold. */
export interface Omissions {
  /** New ignored files that a model wrote. They are part of the result, though no commit takes them. */
  included: string[];
  /** Copies of the user's ignored files that a model edited. */
  copies: string[];
  /** Other new ignored files, apart from the output of tools. */
  ignored: string[];
  /** Links that lead out of the repository. */
  links: string[];
  /** Files and folders that the task has had git stop tracking. They stay in the result, and leave a branch. */
  untracked?: string[];
  /** Files in which the edits of a step that was given up conflicted with those of other steps. */
  dropped?: string[];
  /** Where the result has such a step's own versions, if the user stopped the task. */
  unfinished?: string[];
}

/** No report could name more, and more would be a build's output. */
const mostNamed = 50;

export function mergeOmissions(
  one: Omissions | undefined,
  other: Partial<Omissions> | undefined,
): Omissions | undefined {
  const all = (kind: keyof Omissions): string[] => union(one?.[kind], other?.[kind]);
  const omissions = {
    included: all('included'),
    copies: all('copies').slice(0, mostNamed),
    ignored: all('ignored').slice(0, mostNamed),
    links: all('links').slice(0, mostNamed),
    ...(all('untracked').length > 0 && { untracked: all('untracked') }),
    ...(all('dropped').length > 0 && { dropped: all('dropped') }),
    ...(all('unfinished').length > 0 && { unfinished: all('unfinished') }),
  };
  return Object.values(omissions).flat().length > 0 ? omissions : undefined;
}

/** Such a file seems deleted to a snapshot that was taken around a command. */
export function isUntracked(omissions: Omissions | undefined, file: string): boolean {
  return omissions?.untracked?.some((root) => isAtOrBelow(root, file)) ?? false;
}
