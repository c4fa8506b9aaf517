import { playbookOf, roleOf } from '../playbooks';
import { count, listed } from '../prose';
import { coordinatorOf, isDone, openDecisions, resultOf } from '../tasks/queries';
import type { Claim, Closing, Risk, Task } from '../tasks/task';
import { isProseOrImage } from './changes';
import { assessCheck, changedSince, checkText, statusLabels } from './checks';
import { type CheckName, Dossier, sameCheck } from './dossier';
import { type Objection, objectionsIn } from './objections';
import type { Check, Proof } from './records';
import { maskIn } from './shell-syntax';

/** One thing that stands between a task and Ready. */
export interface Gap {
  /** `failed` calls for a correction, `user-edit` for a rerun, and `required` for the engine. */
  kind: 'failed' | 'user-edit' | 'required' | 'missing';
  subject: string;
  /** Written for the user and the model alike. */
  problem: string;
  /** Written for the model. */
  remedy: string;
}

export function assessClosing(
  task: Task,
  claim: Claim,
  proof: Proof,
): { closing: Closing; gaps: Gap[] } {
  const masked = claim.checks.filter(({ command, skipped }) => !skipped && maskIn(command));
  const named = claim.checks.filter((check) => !masked.includes(check));
  const dossier = new Dossier(task, task.directory, named);
  const checks = finalChecks(task, dossier, named, proof);
  const risk = finalRisk(task, claim);
  const objections = objectionGaps(task, dossier, proof);
  const gaps = [
    ...stepGaps(task, proof),
    ...(playbookOf(task).closingProblems?.({ task, dossier, proof }) ?? []).map((problem) =>
      missing(problem, 'The playbook requires this.'),
    ),
    ...masked.map(({ command }) =>
      missing(
        `\`${command}\` is not evidence: ${maskIn(command) ?? ''}.`,
        'Run the check bare, and name that command.',
      ),
    ),
    ...checks.flatMap((check) => checkGaps(dossier, check)),
    ...ownCheckGaps(task, dossier, checks, proof),
    ...(dossier.changes.length && !claim.risk
      ? [
          missing(
            'Files changed, and there is no Risk line.',
            'Pass risk: the items that apply, or [] for none.',
          ),
        ]
      : []),
    ...(objections.length || !dossier.changes.length || !risk?.length
      ? objections
      : verifierGaps(task, dossier, proof)),
  ];
  return { closing: { ...claim, checks, risk, snapshot: proof.snapshot }, gaps };
}

/**
 * An earlier closing, brought up to date from the record alone, for a task that goes to the user
 * without a new one. Only what ended on the latest known snapshot still counts as passed.
 */
export function revisedClosing(task: Task): Closing | undefined {
  const { closing, snapshot = '' } = task;
  if (!closing) return undefined;
  const differences: Proof['differences'] = {};
  for (const { snapshots, changes } of task.commands) {
    if (snapshots?.after === snapshot)
      differences[snapshots.before] = changes.map(({ path }) => path);
  }
  const proof = { snapshot, differences, running: [] };
  return assessClosing(task, { ...closing, checks: [] }, proof).closing;
}

function missing(problem: string, remedy: string): Gap {
  return { kind: 'missing', subject: problem, problem, remedy };
}

/** The coordinator's checks, and all those that it may not leave out. */
function finalChecks(task: Task, dossier: Dossier, named: Claim['checks'], proof: Proof): Check[] {
  const listedNow = named.map(({ command, skipped }) => ({ ...dossier.resolve(command), skipped }));
  const reported = dossier.reported.map((check) => ({
    ...check,
    skipped: check.status === 'skipped' && !dossier.runsOf(check).length ? check.detail : undefined,
  }));
  // What the coordinator named at an earlier closing stays once it has run, or it could be dropped for failing.
  const namedEarlier = (task.closing?.checks ?? [])
    .filter((check) => dossier.lastRunOf(check))
    .map((check) => ({ ...check, skipped: check.status === 'skipped' ? check.detail : undefined }));
  const all: (CheckName & { skipped?: string })[] = [
    ...listedNow,
    ...namedEarlier,
    ...reported.reverse(),
    ...dossier.required,
  ];
  const order = Object.keys(statusLabels);
  return all
    .filter((name, index) => all.findIndex((other) => sameCheck(name, other)) === index)
    .map((name) => assessCheck(dossier, name, proof, name.skipped))
    .sort((a, b) => order.indexOf(a.status) - order.indexOf(b.status));
}

function finalRisk(task: Task, claim: Claim): Risk[] | undefined {
  const fromWorkers = task.steps.flatMap(({ results }) => results.flatMap(({ risk }) => risk));
  const current = [...(claim.risk ?? []), ...fromWorkers];
  // Taking an item back would be a way around the verifier.
  const takenBack = (task.closing?.risk ?? []).filter(
    ({ item }) => !current.some((risk) => risk.item === item),
  );
  const all = [...current, ...takenBack];
  if (!claim.risk && all.length === 0) return undefined;
  return [...new Set(all.map(({ item }) => item))].sort().map((item) => {
    const reasons = new Set(all.filter((risk) => risk.item === item).map(({ reason }) => reason));
    return { item, reason: [...reasons].join('; ') };
  });
}

function stepGaps(task: Task, proof: Proof): Gap[] {
  const gaps: Gap[] = [];
  const open = task.steps.filter((step) => !isDone(step));
  if (open.length) {
    const steps = listed(open.map(({ key, status }) => `"${key}" (${status})`));
    gaps.push(
      missing(
        `${count(open.length, 'step')} not completed or retired: ${steps}.`,
        'End your turn to let running steps finish; retry or retire the others.',
      ),
    );
  }
  for (const { step, kind, inTurn, finished } of task.conversations) {
    if (kind !== 'worker' || !inTurn || finished || open.some(({ key }) => key === step)) continue;
    gaps.push(
      missing(
        `The worker of the retired step "${step ?? ''}" is still running.`,
        'Stop it with taskwright_interrupt.',
      ),
    );
  }
  if (!open.length && proof.running.length) {
    gaps.push(
      missing(
        'A command is still running.',
        'Wait for its result, then close in a call of its own.',
      ),
    );
  }
  for (const { question } of openDecisions(task)) {
    gaps.push(
      missing(`The user has not answered: ${question}`, 'End your turn and wait for their answer.'),
    );
  }
  return gaps;
}

const predicates = {
  failed: 'failed',
  pending: 'is pending',
  stale: 'is stale',
  'not-run': 'was not run',
};

function checkGaps(dossier: Dossier, check: Check): Gap[] {
  if (check.status === 'passed' || check.status === 'skipped') return [];
  const subject = checkText(check);
  const last = dossier.lastRunOf(check);
  const status = predicates[check.status];
  const problem = `The ${check.required ? 'required ' : ''}check \`${subject}\` ${status} (${check.detail ?? ''}).`;
  if (check.status === 'failed') {
    const output = check.required && last ? `\nIts output ended:\n${last.output.slice(-2000)}` : '';
    const remedy = `It cannot be dropped or skipped. Have a step fix the cause, then run it again.${output}`;
    return [{ kind: 'failed', subject, problem, remedy }];
  }
  if (check.status === 'stale' && last && dossier.changedBetween(last.startedAt).length === 0) {
    const remedy = `Those edits came from outside this task. ${check.required ? 'Close' : 'Run it'} again; this does not count against you.`;
    return dossier.changes.length ? [{ kind: 'user-edit', subject, problem, remedy }] : [];
  }
  if (check.required)
    return [{ kind: 'required', subject, problem, remedy: 'Taskwright runs it when you close.' }];
  const remedy =
    'Run exactly that command now, bare. If it no longer applies, list it with skipped and the reason.';
  return [{ kind: 'missing', subject, problem, remedy }];
}

function ownCheckGaps(task: Task, dossier: Dossier, checks: Check[], proof: Proof): Gap[] {
  if (dossier.changes.every(({ path }) => isProseOrImage(path))) return [];
  const coordinator = coordinatorOf(task)?.ref;
  const ownPasses = checks
    .filter(({ status }) => status !== 'skipped')
    .flatMap((check) => dossier.runsOf(check))
    .filter(({ conversation, exit }) => conversation === coordinator && exit === 0);
  if (
    ownPasses.some(
      ({ snapshots }) => snapshots && !changedSince(dossier, snapshots.before, proof).length,
    )
  )
    return [];
  const gap = missing(
    'Files changed, and the coordinator itself has not seen a listed check pass on the final files.',
    "A worker's account is not proof. Run a check yourself, bare, and list it.",
  );
  const spoiledByUser = ownPasses.some(
    ({ startedAt, snapshots }) => snapshots && !dossier.changedBetween(startedAt).length,
  );
  return [spoiledByUser ? { ...gap, kind: 'user-edit' } : gap];
}

/**
 * A verifier's "failed" stands until the task changes the files, even if its step is retired.
 * An edit of the user's may be the fix or something else, so it counts once a verifier has passed it.
 */
function objectionGaps(task: Task, dossier: Dossier, proof: Proof): Gap[] {
  const verified = verifierGaps(task, dossier, proof).length === 0;
  const isAnswered = ({ at, snapshot }: Objection): boolean =>
    changedSince(dossier, snapshot, proof).length > 0 &&
    (verified || dossier.changedBetween(at).length > 0);
  return objectionsIn(task)
    .filter((objection) => !isAnswered(objection))
    .slice(-1)
    .map(({ problem }) => ({
      kind: 'failed',
      subject: 'verifier',
      problem,
      remedy:
        'Retiring it does not settle that. Have a step fix the cause, then add a new verifier.',
    }));
}

function verifierGaps(task: Task, dossier: Dossier, proof: Proof): Gap[] {
  const afterLastChange = task.steps.filter(
    ({ role, status, startedAt = 0 }) =>
      roleOf(task, { role })?.verifies &&
      status === 'completed' &&
      dossier.changedBetween(startedAt).length === 0,
  );
  const sawFinalFiles = afterLastChange.some((step) => {
    const snapshot = resultOf(step)?.snapshot;
    return snapshot !== undefined && changedSince(dossier, snapshot, proof).length === 0;
  });
  if (sawFinalFiles) return [];
  const gap = missing(
    'A risk was named, and no verifier has examined the final files.',
    `Add a step with role "${playbookOf(task).roles.find(({ verifies }) => verifies)?.name ?? 'verifier'}" and writes: false that depends on the last writing step.`,
  );
  return [afterLastChange.length ? { ...gap, kind: 'user-edit' } : gap];
}
