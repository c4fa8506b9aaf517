import { count, listed } from '../base/prose';
import { isProseOrImage } from '../evidence/changes';
import { assessCheck, changedSince, checkText, statusLabels } from '../evidence/checks';
import { evidenceOf, sameCheck } from '../evidence/evidence';
import { maskIn } from '../evidence/shell-syntax';
import type { Check, CheckName, Evidence, FolderState } from '../model/evidence';
import { type GateInput, type Playbook, roleOf, type TaskWithPlaybook } from '../model/playbook';
import { coordinatorOf, isDone, openDecisions, resultOf } from '../model/queries';
import type { Claim, Closing, NamedCheck, Risk, Task } from '../model/task';

/** One thing that stands between a task and Ready. */
export interface Gap {
  /** `failed` calls for a correction, `user-edit` for a rerun, and `required` for the engine. */
  kind: 'failed' | 'user-edit' | 'required' | 'missing';
  /** What a correction would set out to fix: a check, or the verifier's objection. */
  subject?: string;
  /** It is about a required check, which the engine can run. */
  required?: boolean;
  /** Written for the user and the model alike. */
  problem: string;
  /** Written for the model. */
  remedy: string;
}

/** The one place that says what stands between a task and Ready. With no gaps, it is Ready. */
export function assessClosing(
  { task, playbook }: TaskWithPlaybook,
  claim: Claim,
  folderState: FolderState,
): { closing: Closing; gaps: Gap[] } {
  const masked = claim.checks.filter(({ command, skipped }) => !skipped && maskIn(command));
  const named = claim.checks.filter((check) => !masked.includes(check));
  const evidence = evidenceOf(task, task.directory, named);
  const input = { task, evidence, folderState };
  const checks = finalChecks(input, named);
  const risk = finalRisk(task, claim);
  const changedFiles = evidence.changes.length > 0;

  const gaps = [
    ...stepGaps(input),
    ...(playbook.closingProblems?.(input) ?? []).map((problem) =>
      missing(problem, 'The playbook requires this.'),
    ),
    ...masked.map(maskGap),
    ...checks.flatMap((check) => checkGaps(evidence, check)),
    ...ownCheckGaps(input, checks),
    ...(changedFiles && !claim.risk ? [noRiskLine] : []),
    ...verificationGaps(input, playbook, changedFiles && Boolean(risk?.length)),
  ];
  return { closing: { ...claim, checks, risk, snapshot: folderState.snapshot }, gaps };
}

/**
 * An earlier closing, brought up to date from the record alone, for a task that goes to the user
 * without a new one. Only what ended on the latest known snapshot still counts as passed.
 */
export function revisedClosing(subject: TaskWithPlaybook): Closing | undefined {
  const { task } = subject;
  const { closing, snapshot = '' } = task;
  if (!closing) return undefined;
  const differences: FolderState['differences'] = {};
  for (const { snapshots, changes } of task.commands) {
    if (snapshots?.after === snapshot)
      differences[snapshots.before] = changes.map(({ path }) => path);
  }
  const folderState = { snapshot, differences, running: [] };
  return assessClosing(subject, { ...closing, checks: [] }, folderState).closing;
}

function missing(problem: string, remedy: string): Gap {
  return { kind: 'missing', problem, remedy };
}

const noRiskLine = missing(
  'Files changed, and there is no Risk line.',
  'Pass risk: the items that apply, or [] for none.',
);

function maskGap({ command }: NamedCheck): Gap {
  return missing(
    `\`${command}\` is not evidence: ${maskIn(command) ?? ''}.`,
    'Run the check bare, and name that command.',
  );
}

/** The coordinator's checks, and all those that it may not leave out. */
function finalChecks({ task, evidence, folderState }: GateInput, named: NamedCheck[]): Check[] {
  const listedNow = named.map(({ command, skipped }) => ({
    ...evidence.resolve(command),
    skipped,
  }));
  const reported = evidence.reported.map((check) => ({
    ...check,
    skipped:
      check.status === 'skipped' && !evidence.runsOf(check).length ? check.detail : undefined,
  }));
  // What the coordinator named at an earlier closing stays once it has run, or it could be dropped for failing.
  const namedEarlier = (task.closing?.checks ?? [])
    .filter((check) => evidence.lastRunOf(check))
    .map((check) => ({ ...check, skipped: check.status === 'skipped' ? check.detail : undefined }));
  const all: (CheckName & { skipped?: string })[] = [
    ...listedNow,
    ...namedEarlier,
    ...reported.reverse(),
    ...evidence.required,
  ];
  const order = Object.keys(statusLabels);
  return all
    .filter((name, index) => all.findIndex((other) => sameCheck(name, other)) === index)
    .map((name) => assessCheck(evidence, name, folderState, name.skipped))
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

function stepGaps({ task, folderState }: GateInput): Gap[] {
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
  if (!open.length && folderState.running.length) {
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

function checkGaps(evidence: Evidence, check: Check): Gap[] {
  if (check.status === 'passed' || check.status === 'skipped') return [];
  const subject = checkText(check);
  const { required } = check;
  const last = evidence.lastRunOf(check);
  const status = predicates[check.status];
  const problem = `The ${required ? 'required ' : ''}check \`${subject}\` ${status} (${check.detail ?? ''}).`;
  if (check.status === 'failed') {
    const output = required && last ? `\nIts output ended:\n${last.output.slice(-2000)}` : '';
    const remedy = `It cannot be dropped or skipped. Have a step fix the cause, then run it again.${output}`;
    return [{ kind: 'failed', subject, required, problem, remedy }];
  }
  if (check.status === 'stale' && last && evidence.changedBetween(last.startedAt).length === 0) {
    const remedy = `Those edits came from outside this task. ${required ? 'Close' : 'Run it'} again; this does not count against you.`;
    return evidence.changes.length
      ? [{ kind: 'user-edit', subject, required, problem, remedy }]
      : [];
  }
  if (required)
    return [
      {
        kind: 'required',
        subject,
        required,
        problem,
        remedy: 'Taskwright runs it when you close.',
      },
    ];
  const remedy =
    'Run exactly that command now, bare. If it no longer applies, list it with skipped and the reason.';
  return [{ kind: 'missing', subject, required, problem, remedy }];
}

function ownCheckGaps({ task, evidence, folderState }: GateInput, checks: Check[]): Gap[] {
  if (evidence.changes.every(({ path }) => isProseOrImage(path))) return [];
  const coordinator = coordinatorOf(task)?.ref;
  const ownPasses = checks
    .filter(({ status }) => status !== 'skipped')
    .flatMap((check) => evidence.runsOf(check))
    .filter(({ conversation, exit }) => conversation === coordinator && exit === 0);
  if (
    ownPasses.some(
      ({ snapshots }) => snapshots && !changedSince(evidence, snapshots.before, folderState).length,
    )
  )
    return [];
  const gap = missing(
    'Files changed, and the coordinator itself has not seen a listed check pass on the final files.',
    "A worker's account is not proof. Run a check yourself, bare, and list it.",
  );
  const spoiledByUser = ownPasses.some(
    ({ startedAt, snapshots }) => snapshots && !evidence.changedBetween(startedAt).length,
  );
  return [spoiledByUser ? { ...gap, kind: 'user-edit' } : gap];
}

/**
 * A verifier's "failed" stands until the task changes the files, even if its step is retired.
 * An edit of the user's may be the fix or something else, so it counts once a verifier has passed it.
 */
function verificationGaps(input: GateInput, playbook: Playbook, risky: boolean): Gap[] {
  const { task, evidence, folderState } = input;
  const unverified = verifierGaps(input, playbook);
  const isAnswered = ({ at, snapshot }: Objection): boolean =>
    changedSince(evidence, snapshot, folderState).length > 0 &&
    (unverified.length === 0 || evidence.changedBetween(at).length > 0);
  const objection = objectionsIn({ task, playbook }).findLast((each) => !isAnswered(each));
  if (!objection) return risky ? unverified : [];
  const remedy =
    'Retiring it does not settle that. Have a step fix the cause, then add a new verifier.';
  return [{ kind: 'failed', subject: 'verifier', problem: objection.problem, remedy }];
}

function verifierGaps({ task, evidence, folderState }: GateInput, playbook: Playbook): Gap[] {
  const afterLastChange = task.steps.filter(
    ({ role, status, startedAt = 0 }) =>
      roleOf(playbook, { role })?.verifies &&
      status === 'completed' &&
      evidence.changedBetween(startedAt).length === 0,
  );
  const sawFinalFiles = afterLastChange.some((step) => {
    const snapshot = resultOf(step)?.snapshot;
    return snapshot !== undefined && changedSince(evidence, snapshot, folderState).length === 0;
  });
  if (sawFinalFiles) return [];
  const gap = missing(
    'A risk was named, and no verifier has examined the final files.',
    `Add a step with role "${playbook.roles.find(({ verifies }) => verifies)?.name ?? 'verifier'}" and writes: false that depends on the last writing step.`,
  );
  return [afterLastChange.length ? { ...gap, kind: 'user-edit' } : gap];
}

interface Objection {
  at: number;
  snapshot: string;
  problem: string;
}

/** What verifiers themselves reported as wrong. One whose provider failed has no snapshot, and no verdict. */
export function objectionsIn({ task, playbook }: TaskWithPlaybook): Objection[] {
  return task.steps.flatMap((step) => {
    const result = roleOf(playbook, step)?.verifies ? resultOf(step) : undefined;
    if (result?.outcome !== 'failed' || result.snapshot === undefined) return [];
    const problem = `The ${step.role} found a problem: ${result.summary}`;
    return [{ at: result.at, snapshot: result.snapshot, problem }];
  });
}
