import { bullets, dollars, duration, shorten } from '../../src/engine/base/prose';
import { usageOf } from '../../src/engine/usage/state/usage';
import { stateOf } from '../../src/engine/model/state';
import { asksOf } from '../../src/engine/reports/asks';
import { attempt, budget } from './attempt';
import { cases } from './cases';

/** Gives each case to the user's own model. Says whether it passed them all. */
export async function trial(model: string) {
  console.log(
    `${model} works on scratch copies of the sample, with your OpenCode config and permissions.\nEach of ${cases.length} tasks stops at about ${dollars(budget.cost)}, ${budget.requests} requests or ${budget.minutes} minutes.`,
  );
  let passed = true;
  for (const each of cases) {
    console.log(`\n${each.name}`);
    const { task, found, refusals, ms } = await attempt(model, each);
    const { cost, requests } = usageOf(task.conversations);
    const ready = stateOf(task) === 'ready';
    const waitsFor = asksOf(task)
      .map(({ headline }) => headline)
      .join('; ');
    console.log(
      `Outcome: ${ready ? 'Ready' : waitsFor ? `Needs you: ${waitsFor}` : stateOf(task)}`,
    );
    for (const { why, status } of task.decisions) if (status.kind === 'open') console.log(why);
    for (const [finding, holds] of Object.entries(found))
      console.log(`${finding}: ${holds ? 'yes' : 'NO'}`);
    console.log(
      `Cost (estimate): ${dollars(cost)}, in ${requests} requests\nTime: ${duration(ms)}`,
    );
    console.log(`Refused tool calls: ${refusals.length}`);
    if (refusals.length) console.log(bullets(refusals.map((each) => shorten(each, 300))));
    passed &&= ready && Object.values(found).every(Boolean);
  }
  return passed;
}
