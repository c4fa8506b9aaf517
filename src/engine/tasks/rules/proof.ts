// What Ready needs to show that the goal was met: a test that fails without the change, or else a verifier that tries the goal.

import { isCode } from '../../evidence/proof/changed-code';
import { testingOf } from '../../evidence/proof/testing';
import type { Check } from '../../model/evidence';
import type { Evidence, GateInput, Playbook } from '../../model/playbook';
import type { Proof } from '../../model/proof';
import type { Claim, Task } from '../../model/task';
import { untestedProblem, untestedRemedy } from '../../prompts/proof';
import { hasWorkedIn, isOnlyUpdated } from '../../results/state/rounds';
import { type Gap, missing } from './check-gaps';
import { finalVerifiers } from './verification';

export interface ProofAssessment {
  /** Absent while something is still needed for it. */
  proof?: Proof;
  /** The coordinator's reason, where the change rests on it. */
  untested?: string;
  /** The result is the last round's, and so is its proof. */
  isKept?: true;
  gaps: Gap[];
}

export function assessProof(
  input: GateInput,
  playbook: Playbook,
  checks: Check[],
  claim: Claim,
): ProofAssessment {
  const { task, evidence } = input;
  const round = task.rounds.at(-1);
  const previous = round?.previous;
  // After Apply, a round may only answer a comment.
  const onlyAnswers = round && evidence.touched.length === 0 && !hasWorkedIn(task, round);
  if (isOnlyUpdated(task) || (onlyAnswers && previous?.proof))
    return {
      proof: previous?.proof ?? { kind: 'none' },
      untested: previous?.untested,
      isKept: true,
      gaps: [],
    };
  const testing = testingOf(evidence, checks);
  const untested = claim.untested ?? standingReason(task);
  switch (testing.kind) {
    case 'no-code':
      return { proof: { kind: 'none' }, gaps: [] };
    case 'tested':
      return { proof: testing, gaps: [] };
    case 'due': {
      const problem = "The task's tests have not been run without its change.";
      return {
        untested,
        gaps: [{ kind: 'unrun', problem, remedy: 'Taskwright does that once the checks pass.' }],
      };
    }
    case 'untested': {
      if (!untested)
        return { gaps: [missing(untestedProblem(testing), untestedRemedy(testing, task))] };
      const verifier = finalVerifiers(input, playbook).findLast(({ triesGoal }) => triesGoal)?.key;
      return {
        untested,
        proof: verifier ? { kind: 'reviewed', reason: untested, verifier } : undefined,
        gaps: [],
      };
    }
  }
}

/** A reason that was given at an earlier closing stands, until a later round changes the code. */
function standingReason({ closing, rounds, commands, edits }: Task): string | undefined {
  const since = rounds[closing?.round ?? 0]?.after;
  const later = since ? [...commands.slice(since.commands), ...edits.slice(since.edits)] : [];
  const hasNewCode = later.some(
    ({ conversation, changes }) => conversation && changes.some(({ path }) => isCode(path)),
  );
  return hasNewCode ? undefined : closing?.untested;
}

/** For a step whose result stands apart. It is judged as it was handed in, so nothing is refused. */
export function proofOfStep(evidence: Evidence, checks: Check[]): Proof {
  const testing = testingOf(evidence, checks);
  if (testing.kind === 'tested') return testing;
  return testing.kind === 'no-code' ? { kind: 'none' } : { kind: 'none', isUnproven: true };
}
