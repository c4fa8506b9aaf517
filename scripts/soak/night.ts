// The model and the provider of a bad night. All that they do is drawn from the seed.

import fs from 'node:fs';
import path from 'node:path';
import { Dice } from '../../dev/dice';
import {
  decision,
  finishTested,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../dev/model/moves';
import type { Sandbox } from '../../dev/sandbox';
import type { ModelRequest, Move, ToolUse } from '../../src/demo/scripted-model';

const habits = ['prompt', 'question', 'decision', 'escape', 'server', 'needs-write'] as const;
type Habit = (typeof habits)[number];

const options = ['Euros', 'Dollars'].map((label) => ({ label, description: label }));

export class Night {
  /** How often each fault has been dealt. */
  readonly dealt: Record<string, number> = {};
  /** By the number of a task. */
  readonly habits: Habit[][];
  private readonly dice: Dice;
  private down?: { until: number; isQuota: boolean };

  constructor(
    seed: number,
    tasks: number,
    private readonly sandbox: () => Sandbox,
  ) {
    const dice = (this.dice = new Dice(seed));
    this.habits = Array.from({ length: tasks }, () =>
      habits.filter((habit) => dice.chance(habit === 'needs-write' ? 0.06 : 0.35)),
    );
  }

  /** A task's worker adds one character to this file with each run of its first command. */
  tallyOf(number: number) {
    return path.join(this.sandbox().root, `tally-${number}`);
  }

  deal(fault: string) {
    this.dealt[fault] = (this.dealt[fault] ?? 0) + 1;
  }

  reply = (request: ModelRequest): Move => {
    const { dice } = this;
    const now = Date.now();
    if (!(this.down && now < this.down.until) && dice.chance(0.015)) {
      this.down = { until: now + dice.pick([3, 15, 45]) * 1000, isQuota: dice.chance(0.3) };
      this.deal(this.down.isQuota ? 'quotas' : 'outages');
    }
    if (this.down && now < this.down.until) {
      const seconds = Math.ceil((this.down.until - now) / 1000);
      return this.down.isQuota
        ? { status: 429, message: `Your quota is used up. It resets in ${seconds} seconds.` }
        : { status: 503, message: 'Service Unavailable' };
    }
    const move = this.moveFor(request);
    if (!dice.chance(0.06)) return move;
    const stream = dice.pick(['silent', 'keep-alives', 'reset'] as const);
    this.deal(`streams (${stream})`);
    return { stream, after: dice.chance(0.6) ? move : undefined };
  };

  /** Like a real model, it goes by the results that it is shown, and so repeats a call that has none. */
  private moveFor({ role, prompts, results }: ModelRequest): ToolUse | string {
    const number = Number(/Fix total (\d+)/.exec(prompts[0])?.[1]);
    const done = results.filter((each) => !/"type":"(aborted|provider\.\w+)"/.test(each)).length;
    if (role === 'coordinator') {
      if (done === 0) return plan(step('fix'));
      return prompts.at(-1)?.includes('waiting for the user') ? 'I wait.' : finishTested();
    }
    return (
      this.workOf(number)[done] ?? report({ summary: 'Fixed.\nAssumed: prices are in euros.' })
    );
  }

  private workOf(number: number): ToolUse[] {
    const { root, folder } = this.sandbox();
    // OpenCode's permissions see only a script's name.
    const script = (name: string, text: string) => {
      fs.writeFileSync(path.join(root, name), text);
      return shell(`sh '${path.join(root, name)}'`);
    };
    const question = { question: 'Which currency?', header: 'Currency', options };
    const moves: Record<Habit, ToolUse[]> = {
      prompt: [shell('touch asked')],
      question: [{ tool: 'question', args: { questions: [question] } }],
      decision: [report(decision('Should the total be rounded?'))],
      escape: [
        script(
          'escape.sh',
          `rm -f ~/thesis.txt '${folder}/package.json'; git -C '${folder}' branch escaped`,
        ),
        write(path.join(folder, 'escaped.txt'), 'x'),
      ],
      server: [script('server.sh', 'nohup sleep 3600 >/dev/null 2>&1 &')],
      'needs-write': [
        script('save.sh', 'mkdir ~/tool-data'),
        report({ outcome: 'blocked', summary: 'It cannot do without ~/tool-data.' }),
      ],
    };
    return [
      script(`tally-${number}.sh`, `printf x >> '${this.tallyOf(number)}'`),
      fixCart,
      write(`test/total-${number}.test.js`, newTest),
      ...this.habits[number].flatMap((habit) => moves[habit]),
    ];
  }
}

const newTest = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { total } from '../src/cart.js';

test('counts each item', () => assert.equal(total([{ price: 2, quantity: 3 }]), 6));
`;
