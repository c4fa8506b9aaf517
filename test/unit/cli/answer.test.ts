import assert from 'node:assert/strict';
import { decision, finish, plan, report, shell, step, write } from '../../../dev/model/moves';
import { typedAnswer } from '../../../src/cli/asks';
import type { Ask } from '../../../src/engine/api/views';
import { assertShows, useCli } from '../../support/cli';
import { leaveOpen, pressEscape } from '../../support/scripted-prompts';

const asking = { coordinator: [finish(decision('Which currency?')), finish(), finish()] };
const touching = (file: string) => [shell(`touch ${file}`), report()];

describe("Answering a task's questions", () => {
  const cli = useCli();
  const onlyTask = async () => (await cli.json('list'))[0];

  it('exits 3 with no terminal, says how to answer, and goes on from that answer', async () => {
    cli.play(asking);
    const { status, stdout, stderr } = await cli.run('run Price it');
    const { id } = await onlyTask();
    assert.deepEqual([status, stdout], [3, '']);
    assertShows(
      stderr,
      'Which currency?',
      '1  Euros\n  2  Dollars\n  3  ',
      `taskwright answer ${id} <number>`,
    );
    const { asks } = await cli.json(`answer ${id}`, 3);
    assert.deepEqual(
      [asks[0].kind, asks[0].question, asks[0].options.length],
      ['decision', 'Which currency?', 3],
    );

    await cli.refused(`answer ${id} 4`, 2, 'invalid');
    assert.equal((await cli.json(`answer ${id} dol --wait`)).state, 'ready');
    assertShows(cli.requests.at(-1)!.prompts.at(-1)!, 'Dollars');
    assertShows((await cli.refused(`answer ${id} 1`, 1, 'not-allowed')).message, 'Dollars');
  });

  it('needs words for "None of these", as a note or at a prompt', async () => {
    cli.play(asking);
    const { id, asks } = await cli.json('run Price it', 3);
    const none = asks[0].options[2];
    const { fields } = await cli.refused(`answer ${id} none`, 2, 'invalid');
    assert.deepEqual(Object.keys(fields), ['note']);
    assert.equal((await cli.json(`answer ${id} none --note Yen. --wait`)).state, 'ready');
    assertShows(cli.prompts(), none.label, 'Yen.');

    await cli.json('run Price it', 0, { answers: [none.id, 'Pesos.'] });
    assertShows(cli.prompts(), none.label, 'Pesos.');
  });

  it('asks a permission and then a decision at a terminal', async () => {
    cli.play({ coordinator: [plan(step('a')), ...asking.coordinator], a: touching('NOTES.md') });
    const { status, stderr, asked } = await cli.run('run Note it', {
      answers: ['once', 'Dollars'],
    });
    assert.deepEqual(
      [status, asked[0].choices!.map(({ value }) => value), cli.commandsRun()],
      [0, ['once', 'always', 'reject'], ['touch NOTES.md']],
    );
    assertShows(stderr, 'touch NOTES.md', 'Which currency?');
    assertShows(cli.requests.at(-1)!.prompts.at(-1)!, 'Dollars');
  });

  it('closes its prompt when the question is answered somewhere else', async () => {
    cli.play(asking);
    const running = cli.begin('run Price it', { answers: [leaveOpen] });
    await cli.until(() => running.asked.length);
    await cli.json(`answer ${(await onlyTask()).id} Euros`);
    assert.equal((await running.end()).status, 0);
  });

  it('pauses a task whose question was left with Escape, and says to resume it', async () => {
    cli.play(asking);
    const { status, stderr } = await cli.run('run Price it', { answers: [pressEscape] });
    const { id } = await onlyTask();
    assert.equal(status, 130);
    assertShows(stderr, `taskwright resume ${id}`, `taskwright answer ${id}`);
  });

  it('needs --ask when several questions are open, and takes a note only for a decision', async () => {
    const steps = ['a', 'b'].map((key) => step(key, { writes: false }));
    cli.play({ coordinator: [plan(...steps), finish()], a: touching('a'), b: touching('b') });
    const { id } = await cli.json('run Touch', 3);
    await cli.world.clock.pass(5000);
    const { asks } = await cli.json(`show ${id}`);
    const [a, b] = ['touch a', 'touch b'].map(
      (command) => asks.find(({ question }) => question.includes(command)).id,
    );
    await cli.refused(`answer ${id} once`, 2, 'invalid');
    await cli.refused(`answer ${id} once --ask ${a} --note Gently`, 2, 'invalid');
    await cli.refused(`answer ${id} once --ask ${a} --check lint`, 2, 'invalid');
    await cli.refused(`answer ${id} --ask ${a} --check lint`, 2, 'invalid');
    await cli.json(`answer ${id} yes --ask ${a}`);
    await cli.json(`answer ${id} deny --ask ${b} --wait`);
    assert.deepEqual(cli.commandsRun(), ['touch a']);
  });

  describe('about a mistyped check', () => {
    let id: string;
    let stderr: string;
    beforeEach(async () => {
      cli.onCommand((command) =>
        command === 'nodde'
          ? { exit: 127, output: 'sh: 1: nodde: not found' }
          : { exit: 0, output: '' },
      );
      cli.play({ coordinator: [plan(step('a')), finish()], a: [write('code.js', ''), report()] });
      const result = await cli.run('run Add code --check nodde');
      assert.equal(result.status, 3);
      [{ id }, stderr] = [await onlyTask(), result.stderr];
    });

    it('takes the corrected check as an option, and shows no link that only a page opens', async () => {
      assertShows(stderr, `taskwright answer ${id} --check`);
      assert.doesNotMatch(stderr, /· output|#output/);
      assert.equal((await cli.json(`answer ${id} --check node --wait`)).state, 'ready');
    });

    it('asks again before an answer that ends the task, and takes a correction at a prompt', async () => {
      await cli.refused(`answer ${id}`, 130, 'interrupted', { answers: ['stop', pressEscape] });
      const { status, asked } = await cli.run(`answer ${id} --wait`, {
        answers: ['stop', false, 'correct 0', 'node'],
      });
      assert.deepEqual([status, asked[3].proposed, cli.commandsRun().at(-1)], [0, 'nodde', 'node']);
    });
  });

  it('holds a plan for approval with --plan-first', async () => {
    cli.play({ coordinator: [plan(step('a')), finish()], a: [report()] });
    const { id, steps } = await cli.json('run Fix --plan-first', 3);
    assert.equal(steps[0].state, 'waiting');
    assert.equal((await cli.json(`answer ${id} approve --wait`)).state, 'ready');
  });
});

describe("A typed answer to OpenCode's own question", () => {
  const question = (labels: string[], more = {}) => ({
    options: labels.map((label) => ({ label })),
    ...more,
  });
  const choicesFor = (questions: object[], ...words: string[]) =>
    (typedAnswer('task', { kind: 'question', questions } as Ask, words) as any).answer.choices;

  it('takes an argument for each question, commas for several choices, and free text', () => {
    const questions = [
      question(['Red', 'Green', 'Blue'], { multiple: true }),
      question(['Small'], { freeText: true }),
    ];
    assert.deepEqual(choicesFor(questions, '1,bl', 'Huge'), [['Red', 'Blue'], ['Huge']]);
    assert.throws(() => choicesFor(questions, '1'), { code: 'invalid' });
    assert.throws(() => choicesFor(questions, 'Pink', '1'), { code: 'invalid' });
  });

  it("refuses a number that is one option's label and another's place, unless it has #", () => {
    const questions = [question(['2', '4'])];
    assert.throws(() => choicesFor(questions, '2'), { code: 'invalid' });
    assert.deepEqual([choicesFor(questions, '#2'), choicesFor(questions, '4')], [[['4']], [['4']]]);
  });
});
