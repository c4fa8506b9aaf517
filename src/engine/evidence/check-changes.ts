// What a task has done to the checks themselves, which a verifier must look at.

import { once, uniqBy } from 'lodash-es';
import type { Alteration, Check, Command } from '../model/evidence';
import type { Evidence } from '../model/playbook';
import type { CheckChange } from '../model/task';
import { checkText } from './checks';
import { checkNameOf } from './evidence';
import { compareWithBaseline } from './known-failures';
import { hasChangedCode, keyOfChanges } from './proof/changed-code';
import { shrinkage, verdictOf } from './runs';

export function standingAlterations({
  alterations,
  changes,
  rewrittenByChecks,
}: Evidence): Alteration[] {
  return alterations.filter(
    ({ path: file }) => changes.some((each) => each.path === file) && !rewrittenByChecks.has(file),
  );
}

/** Whether the tests and fixtures that the task began with were seen to fare no worse on its code. */
function keepsOriginalTests(evidence: Evidence): boolean {
  if (!hasChangedCode(evidence)) return true;
  const key = keyOfChanges(evidence);
  const runs = evidence.trials.filter(
    ({ trial }) => trial?.files === 'original-tests' && trial.key === key,
  );
  const latest = uniqBy(runs.toReversed(), 'command');
  const isNoWorse = (run: Command): boolean => {
    const baseline = evidence.baselineOf(checkNameOf(run));
    return (
      verdictOf(run) === 'passed' ||
      (baseline !== undefined && compareWithBaseline(run, baseline).kind === 'as-before')
    );
  };
  return latest.length > 0 && latest.every(isNoWorse);
}

/** `checks` are compared with their baselines. */
export function checkChangesIn(evidence: Evidence, checks: Check[]): CheckChange[] {
  const areRowsHarmless = once(() => keepsOriginalTests(evidence));
  const files = standingAlterations(evidence)
    .filter(({ kind }) => kind !== 'rows' || !areRowsHarmless())
    .map(({ path: file, to, hunks, kind, gist }): CheckChange => {
      const isNew = evidence.changes.some((each) => each.path === file && each.from === null);
      const how = to === null ? 'deleted' : isNew ? 'added' : 'changed';
      const what = kind === 'suppression' ? 'a new comment silences a checker' : how;
      return { key: `${file} ${to}`, gist, subject: file, what, hunks };
    });
  const counts = checks.flatMap((check): CheckChange[] => {
    const stands =
      check.status === 'passed' ||
      (check.asBefore && check.status !== 'stale' && check.status !== 'accepted');
    const what = stands && shrinkage(check.latest?.tests, check.baseline?.tests);
    return what ? [{ key: `${checkText(check)}: ${what}`, subject: checkText(check), what }] : [];
  });
  return [...files, ...counts];
}
