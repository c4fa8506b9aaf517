// What the user's checks say of files other than the task's own: its branch, and a merge by hand.

import { bullets, listed, paragraphs } from '../../base/prose';
import { summaryText } from '../../evidence/runs';
import type { Task } from '../../model/task';
import { code, fence, plain, section } from '../../reports/markdown';
import type { Branch, Recheck } from '../state/result';
import { isUnpushed } from '../state/following';
import { currentBranch } from '../state/rounds';
import { appliedWorktree, mergeChecksOf } from '../state/worktrees';

export function branchSection(task: Task): string {
  const { branch } = task;
  if (!branch) return '';
  return section(
    'Branch',
    paragraphs(
      `Committed to ${code(branch.name)}${currentBranch(task) ? '' : ', before the latest round'}.`,
      isUnpushed(task) && "The branch's latest commit is not pushed.",
      branchChecks(branch),
    ),
  );
}

/** Says nothing if the branch holds exactly the files that were checked. */
export function branchChecks({ unchecked, checks }: Pick<Branch, 'unchecked' | 'checks'>): string {
  return paragraphs(
    unchecked.length > 0 &&
      `The branch's files are not the ones that the task checked. They differ in ${listed(unchecked.map(code), 5)}.`,
    checks && `On the branch itself:\n\n${recheckList(checks)}`,
  );
}

const checkOutcomes: Record<Recheck['outcome'], string> = {
  passed: 'Passed',
  'as-before': 'Fails as before',
  failed: 'Failed',
};

export function recheckLine(check: Recheck): string {
  return `${checkOutcomes[check.outcome]}: ${check.command} (${summaryText(check)})`;
}

/** Takes the place of the task's own verdict where its checks do not speak of the applied files. */
export function appliedVerdict(task: Task): string | undefined {
  const { state } = appliedWorktree(task) ?? {};
  if (state?.kind !== 'applied') return undefined;
  if (state.edited)
    return "The task's worktree was edited after the checks ran, so no check has run on the applied files.";
  return state.unchecked
    ? `The result is applied, but its checks ran before your latest changes to ${listed(state.unchecked.map(code), 3)}.`
    : mergeVerdict(task);
}

export function mergeVerdict(task: Task): string | undefined {
  const checks = mergeChecksOf(task);
  if (!checks) return undefined;
  if (checks === 'due')
    return 'You merged the result by hand, and the checks are running on the merged files.';
  if (checks.length === 0)
    return 'You merged the result by hand, and no check has run on the merged files.';
  const outcome = checks.every((each) => each.outcome === 'passed')
    ? 'pass'
    : checks.some((each) => each.outcome === 'failed')
      ? 'do not pass'
      : 'fail no worse than before';
  return `You merged the result by hand, and the checks ${outcome} on the merged files.`;
}

export function mergeSection(task: Task): string {
  const checks = mergeChecksOf(task);
  const verdict = mergeVerdict(task);
  if (!checks || !verdict) return '';
  return section(
    'Checks on your merge',
    checks === 'due' || checks.length === 0
      ? verdict
      : paragraphs(recheckList(checks), ...checks.map(({ output }) => output && fence(output))),
  );
}

function recheckList(checks: Recheck[]): string {
  return bullets(
    checks.map(
      (each) =>
        `**${checkOutcomes[each.outcome]}** ${code(each.command)} · ${plain(summaryText(each))}`,
    ),
  );
}
