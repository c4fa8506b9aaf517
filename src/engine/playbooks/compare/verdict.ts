import { bullets, dotted, duration, listed, paragraphs, sentences } from '../../base/prose';
import { statusLabels } from '../../evidence/checks';
import { evidenceOf } from '../../evidence/evidence';
import { summaryText } from '../../evidence/runs';
import type { Score, Standing } from '../../model/playbook';
import { findStep, isDone, resultOf, stepOf } from '../../model/queries';
import type { ChangedPart } from '../../model/proof';
import type { StepResult, Task } from '../../model/task';
import { code, labelled, plain, section, table, withCodeSpans } from '../../reports/markdown';
import { noTestShows, partsLine, showingText } from '../../reports/proof';
import { changedPartsOf } from '../../results/state/proof';
import { usageOf } from '../../usage/state/usage';
import { costText } from '../../usage/views/usage';
import { artifactsOf } from '../gates';
import { modelOf, rounds, type Side, sides, termsOf } from './contest';
import { judge, type Judgement } from './judging';

type Round = (typeof rounds)[number] & Judgement;

export function comparisonOf(task: Task): string {
  const { criteria } = termsOf(task);
  const observations = criteria.map((criterion, index) =>
    labelled(plain(criterion), observationsOn(task, index + 1)),
  );
  const failures = sides
    .filter(({ key }) => hasFailed(task, key))
    .map(
      ({ key, name }) =>
        `**${name} failed:** ${plain(resultOf(stepOf(task, key))?.summary.slice(0, 600) ?? '')}`,
    );
  const isStale = task.rounds.some(({ kind }) => kind === 'changes');
  return paragraphs(
    section(
      'Verdict',
      paragraphs(
        verdictOf(task),
        isStale && 'The verdict and the scores are for the results before your review.',
      ),
    ),
    section('The two models', paragraphs(tableOf(task), ...failures)),
    section("The judge's observations", paragraphs(...observations)),
    judged(task).length === 0 && section('Criteria', bullets(criteria.map(plain))),
  );
}

/** Each is named by its order of judging. Two that say the same are one. */
function observationsOn(task: Task, criterion: number): string[] {
  const said = judged(task).flatMap((round) => {
    const found = round.scores.find((each) => each.criterion === criterion);
    return found ? { round, text: withCodeSpans(withNames(found.observation, round)) } : [];
  });
  const [first, second] = said;
  if (first && first.text === second?.text) return [`In both orders: ${first.text}`];
  return said.map(({ round, text }) => `With ${round.x.name} shown first: ${text}`);
}

/** The judge knew them only by their places. */
function withNames(text: string, { x, y }: Round): string {
  return text.replace(/`[^`]*`|\b(?:[Aa]ttempt )?([XY])\b/g, (whole, letter) =>
    letter ? (letter === 'X' ? x : y).name : whole,
  );
}

function tableOf(task: Task): string {
  const facts = sides.map((side) => factsOf(task, side));
  const scores = scoresOf(task).map(({ criterion, bars }) => [
    plain(criterion),
    ...bars.map(({ score }) => `${Math.round(score * 10) / 10} / 10`),
  ]);
  const rows = (['Proof', 'Checks', 'Files', 'Cost (estimate)', 'Time'] as const).map((name) => [
    `**${name}**`,
    ...facts.map((each) => each?.[name] ?? 'No result yet'),
  ]);
  return table(
    ['Model', ...sides.map((side) => `${side.name}: ${code(modelOf(task, side))}`)],
    [...scores, ...rows],
  );
}

/** The mean of the rounds. */
export function scoresOf(task: Task): Score[] {
  const all = judged(task);
  return (all.length ? termsOf(task).criteria : []).map((criterion, index) => ({
    criterion,
    bars: sides.map((side) => {
      const given = all.map(
        ({ scores, x }) =>
          scores.find((each) => each.criterion === index + 1)?.[x === side ? 'x' : 'y'] ?? 0,
      );
      const score = given.reduce((sum, each) => sum + each) / given.length;
      return { name: `${side.name}: ${modelOf(task, side)}`, score };
    }),
  }));
}

export function hasFailed(task: Task, key: string): boolean {
  const step = findStep(task, key);
  const outcome = step && resultOf(step)?.outcome;
  return outcome === 'failed' || outcome === 'blocked';
}

export function standingOf(task: Task, key: string): Standing | undefined {
  const side = sides.find((each) => each.key === key);
  const step = findStep(task, key);
  if (!side || !step) return undefined;
  const [first, second] = verdictsOf(task);
  const agreed = first === second ? first : undefined;
  const outcome =
    typeof agreed === 'object'
      ? `${agreed === side ? 'won' : 'lost'} in both orders`
      : agreed === 'equivalent'
        ? 'judged equivalent'
        : 'no clear verdict';
  const { proof, checks = [] } = resultOf(step) ?? {};
  return {
    isWinner: agreed === side,
    verdict: dotted(hasFailed(task, key) ? 'failed' : outcome, modelOf(task, side)),
    checks: dotted(
      proof?.kind === 'tested' && 'tested',
      proof?.kind === 'none' && proof.isUnproven && noTestShows,
      ...checks.map(({ command, status }) => `${command}: ${statusLabels[status]}`),
    ),
  };
}

function verdictsOf(task: Task): (Side | 'equivalent' | 'inconclusive')[] {
  return judged(task).map(({ verdict, x, y }) =>
    verdict === 'X' ? x : verdict === 'Y' ? y : verdict,
  );
}

function verdictOf(task: Task): string {
  const failed = sides.filter(({ key }) => hasFailed(task, key)).map(({ name }) => name);
  if (failed.length)
    return `**Inconclusive.** ${failed.join(' and ')} failed, so nothing was judged.`;
  const [first, second] = verdictsOf(task);
  if (!first || !second) {
    const over = task.charter && task.steps.every(isDone);
    return over ? '**Inconclusive.** The results were not judged in both orders.' : '';
  }
  if (first !== second) {
    const [one, other] = [first, second].map((each) =>
      typeof each === 'string' ? each : each.name,
    );
    return `**Inconclusive.** The two orders disagree: ${one} with A first, and ${other} with B first.`;
  }
  if (first === 'equivalent') return '**Equivalent**, in both orders.';
  if (first === 'inconclusive')
    return '**Inconclusive.** The judge could not tell, in either order.';
  return `**${first.name}** (${code(modelOf(task, first))}) did better, in both orders.`;
}

function judged(task: Task): Round[] {
  const judgements = artifactsOf(task, judge);
  return rounds.flatMap((round) => {
    const found = judgements.find(({ step }) => step.key === round.key);
    return found ? { ...round, ...found.value } : [];
  });
}

function proofCell({ proof, checkChanges = [] }: StepResult, parts: ChangedPart[] = []): string {
  if (!proof) return 'Not judged';
  const changes = listed(
    checkChanges.map(({ subject }) => code(subject)),
    5,
  );
  return sentences(
    proof.kind === 'tested'
      ? `**tested:** ${showingText(proof.showing)}`
      : proof.kind === 'none' && proof.isUnproven
        ? `**${noTestShows}.**`
        : 'No code was changed.',
    partsLine(parts),
    changes && `This result changes the checks: ${changes}.`,
  );
}

function factsOf(task: Task, { key }: Side): Record<string, string> | undefined {
  const step = findStep(task, key);
  const result = step && resultOf(step);
  const worktree = task.worktrees.find((each) => each.purpose.step === key);
  if (!result) return undefined;
  const usage = usageOf(
    task.conversations.filter(({ directory }) => directory === worktree?.directory),
  );
  const began = Math.max(step.startedAt ?? 0, worktree?.state.base?.at ?? 0);
  const [first = result] = step.results.filter(({ at }) => at >= began);
  const files = worktree ? evidenceOf(task, worktree.directory).changes : [];
  const checks = result.checks.map(
    ({ status, command, latest }) =>
      `${statusLabels[status]}: ${code(command)}${latest?.tests ? ` (${summaryText(latest)})` : ''}`,
  );
  return {
    Proof: proofCell(result, worktree && changedPartsOf(task, worktree)),
    Checks: checks.join('; ') || 'It named none',
    Files:
      listed(
        files.map(({ path }) => code(path)),
        5,
      ) || 'None changed',
    'Cost (estimate)': costText(usage),
    Time: duration(first.at - began) + (step.results.length > 1 ? ' since it last resumed' : ''),
  };
}
