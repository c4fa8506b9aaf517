import { assessCheck } from '../../../evidence/checks';
import { latestRunOf, uniqueChecks } from '../../../evidence/evidence';
import { waiverFor } from '../../../evidence/known-failures';
import type { TaskEvent } from '../../../model/events';
import type { FolderState, Waiver } from '../../../model/evidence';
import type { Evidence } from '../../../model/playbook';
import type { CheckStore } from '../../../model/ports';

/**
 * A folder remembers which unreadable failures the user has accepted, for as long as their output stays
 * the same. This stores a task's answers, and returns the events for those that it can be spared.
 */
export function shareAcceptedFailures(
  store: CheckStore,
  evidence: Evidence,
  folderState: FolderState,
): TaskEvent[] {
  const keyOf = ({ command, folder, output = '' }: Waiver): string[] => [command, folder, output];
  for (const waiver of evidence.task.waivers)
    if (waiver.output && !store.isAccepted(keyOf(waiver))) store.accept(keyOf(waiver));
  return uniqueChecks([...evidence.project, ...evidence.seen]).flatMap((name): TaskEvent | [] => {
    const check = assessCheck(evidence, name, folderState, { closing: true });
    const run = check.status === 'failed' ? latestRunOf(evidence.task, check) : undefined;
    const waiver = run && waiverFor(check, run);
    return waiver?.output && store.isAccepted(keyOf(waiver))
      ? { type: 'failure-waived', waiver }
      : [];
  });
}
