import { uniq } from 'lodash-es';
import { listed } from '../../base/prose';
import { inTestFolder } from '../../evidence/commands';
import { isWorkflow } from '../../model/file-kinds';
import type { Evidence } from '../../model/playbook';
import type { Claim, Risk, Task } from '../../model/task';
import { isWork } from '../../results/state/rounds';

export function claimedRisk(risk: Risk[]): Risk[] {
  return risk.filter(({ byEngine }) => !byEngine);
}

/** The models' items, and then the engine's. It is absent while no model has given a Risk line and none applies. */
export function finalRisk(
  evidence: Evidence,
  claim: Claim,
  { isUntested }: { isUntested: boolean },
): Risk[] | undefined {
  const files = riskyFiles(evidence);
  const all: Risk[] = [
    ...modelsRisk(evidence.task, claim),
    ...(files.length > 0
      ? [{ item: 5, reason: `${listed(files, 3)} changed`, byEngine: true as const }]
      : []),
    ...(isUntested
      ? [{ item: 6, reason: 'no test shows this change', byEngine: true as const }]
      : []),
  ];
  return (claim.risk ?? all.length > 0) ? all : undefined;
}

function modelsRisk({ steps, closing }: Task, claim: Claim): Risk[] {
  const fromWorkers = steps.flatMap(({ results }) => results.flatMap(({ risk }) => risk));
  const current = [...(claim.risk ?? []), ...fromWorkers];
  // Taking an item back would be a way around the verifier.
  const takenBack = claimedRisk(closing?.risk ?? []).filter(
    ({ item }) => !current.some((risk) => risk.item === item),
  );
  const all = [...current, ...takenBack];
  return uniq(all.map(({ item }) => item))
    .sort()
    .map((item) => {
      const reasons = uniq(all.filter((risk) => risk.item === item).map(({ reason }) => reason));
      return { item, reason: reasons.join('; ') };
    });
}

/** The changed workflows, lock files and lists of dependencies. */
function riskyFiles({ task, directory, changes, volatile }: Evidence): string[] {
  const dependencies = [...task.commands, ...task.edits]
    .filter((activity) => activity.directory === directory && isWork(activity))
    .flatMap((activity) => activity.changes.filter(({ altersDependencies }) => altersDependencies));
  return changes
    .map(({ path }) => path)
    .filter((file) => !volatile.has(file) && !inTestFolder(file))
    .filter((file) => isWorkflow(file) || dependencies.some(({ path }) => path === file));
}
