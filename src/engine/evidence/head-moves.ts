// What a task's commands have done to the user's HEAD and branches.

import { uniq } from 'lodash-es';
import type { HeadMove, Heads } from '../model/task';

/** Adds one command's move to the earlier ones. Returns nothing once all is back where it began. */
export function headMoveAfter(
  earlier: HeadMove | undefined,
  before: Heads,
  after: Heads,
): HeadMove | undefined {
  const moved = Object.keys(before.tips).filter((name) => before.tips[name] !== after.tips[name]);
  const known = earlier?.branches ?? [];
  const branches = uniq([...known.map(({ name }) => name), ...moved])
    .map((name) => ({
      name,
      from: known.find((each) => each.name === name)?.from ?? before.tips[name] ?? '',
      to: after.tips[name],
      isForward: false,
    }))
    .filter(({ from, to }) => from !== to);
  const from = earlier?.from ?? { branch: before.branch, commit: before.commit };
  const to = { branch: after.branch, commit: after.commit };
  const isBack = (from.branch ?? from.commit) === (to.branch ?? to.commit);
  return isBack && branches.length === 0 ? undefined : { from, to, branches };
}

/** New commits on a branch lose nothing, so the report is enough. Any other move needs the user. */
export function needsDecision(move: HeadMove | undefined): boolean {
  if (!move || move.isAccepted) return false;
  return hasSwitched(move) || move.branches.some(({ isForward }) => !isForward);
}

export function hasSwitched({ from, to }: HeadMove): boolean {
  return (from.branch ?? from.commit) !== (to.branch ?? to.commit);
}

export function describeHeadMove(move: HeadMove): string[] {
  const short = (commit = ''): string => commit.slice(0, 7);
  const nameOf = ({ branch, commit }: HeadMove['from']): string => branch ?? short(commit);
  const { from, to, branches } = move;
  const switched = `Your folder was switched from \`${nameOf(from)}\` to \`${nameOf(to)}\` during one of the task's commands.`;
  return [
    ...(hasSwitched(move) ? [switched] : []),
    ...branches.map(({ name, from: was, to: is, isForward }) => {
      const isCurrent = name === to.branch;
      const way = isCurrent
        ? `git reset ${isForward ? '--soft' : '--keep'}`
        : `git branch -f ${name}`;
      const what = is
        ? `${isForward ? 'got new commits' : 'was moved'}, from ${short(was)} to ${short(is)},`
        : 'was deleted';
      return `The branch \`${name}\` ${what} during one of the task's commands. \`${way} ${short(was)}\` undoes that.`;
    }),
  ];
}
