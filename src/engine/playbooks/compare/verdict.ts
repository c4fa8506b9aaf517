import { bullets, dollars, duration, paragraphs } from '../../base/prose';
import type { Score } from '../../model/playbook';
import { findStep, isDone, resultOf, usageOf } from '../../model/queries';
import type { Task } from '../../model/task';
import { checkList } from '../../reports/checks';
import { code, labelled, plain, section } from '../../reports/markdown';
import { artifactsOf } from '../gates';
import { modelOf, rounds, type Side, sides, termsOf } from './contest';
import { judge, type Judgement } from './judging';

type Round = (typeof rounds)[number] & Judgement;

export function comparisonOf(task: Task): string {
  const { criteria } = termsOf(task);
  const observations = criteria.map((criterion, index) =>
    labelled(
      plain(criterion),
      judged(task).flatMap((round) => {
        const found = round.scores.find((each) => each.criterion === index + 1);
        if (!found) return [];
        return `${round.x.name} as X: ${found.x}, ${round.y.name} as Y: ${found.y}. ${plain(found.observation)}`;
      }),
    ),
  );
  return paragraphs(
    section('Verdict', verdictOf(task)),
    ...sides.map((side) =>
      section(`${side.name}: ${code(modelOf(task, side))}`, factsOf(task, side)),
    ),
    section('Criteria', paragraphs(...observations) || bullets(criteria.map(plain))),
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

function verdictOf(task: Task): string {
  const failed = sides.filter(({ key }) => hasFailed(task, key)).map(({ name }) => name);
  if (failed.length)
    return `**Inconclusive.** ${failed.join(' and ')} failed, so nothing was judged.`;
  const [first, second] = judged(task).map(({ verdict, x, y }) =>
    verdict === 'X' ? x : verdict === 'Y' ? y : verdict,
  );
  if (!first || !second) {
    const over = task.charter && task.steps.every(isDone);
    return over ? '**Inconclusive.** It was not judged in both orders.' : '';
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

function factsOf(task: Task, { key }: Side): string {
  const step = findStep(task, key);
  const result = step && resultOf(step);
  const worktree = task.worktrees.find((each) => each.step === key);
  if (!result) return 'No result yet.';
  const { cost } = usageOf(
    task.conversations.filter(({ directory }) => directory === worktree?.directory),
  );
  const began = Math.max(step.startedAt ?? 0, worktree?.made?.at ?? 0);
  const lastTurn = step.results.length > 1 ? ' since it last went on' : '';
  return paragraphs(
    hasFailed(task, key) && `**Failed:** ${plain(result.summary.slice(0, 600))}`,
    `Cost (estimate): ${dollars(cost)} · Time: ${duration(result.at - began)}${lastTurn}`,
    checkList(result.checks) || 'It named no checks.',
  );
}
