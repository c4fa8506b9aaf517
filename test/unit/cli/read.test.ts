import assert from 'node:assert/strict';
import { decision, finish, plan, report, shell, step } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

const escape = '\x1b';
const plainTerminal = { tty: true, env: { NO_COLOR: '1' } };

describe('Reading tasks from the command line', () => {
  const cli = useCli();

  it('lists the latest first, separated by tabs for a program', async () => {
    cli.play({ coordinator: [plan(step('a')), finish()], a: [report()] });
    const first = await cli.json('run First');
    cli.play({ coordinator: [finish(decision('Which currency?'))] });
    const second = await cli.json('run Second', 3);
    assert.deepEqual((await cli.run('ls')).stdout.split('\n'), [
      `${second.id}\tneeds-decision\t0/0\t${second.createdAt}\tSecond`,
      `${first.id}\tready\t1/1\t${first.createdAt}\tFirst`,
      '',
    ]);
    assert.deepEqual(
      (await cli.json('list')).map(({ id }) => id),
      [second.id, first.id],
    );
  });

  it('fits a list with a long title into the terminal', async () => {
    await cli.json('run Make the receipt show the tax of every single line in euros --detach');
    for (const columns of [60, 100]) {
      const { stdout } = await cli.run('list', { ...plainTerminal, columns });
      assertShows(stdout, 'Make the receipt');
      assert.deepEqual(
        stdout.split('\n').filter(({ length }) => length > columns),
        [],
      );
    }
  });

  it("shows a task's goal, steps and open question, and exits 0", async () => {
    cli.play({
      coordinator: [plan(step('a')), finish(decision('Which currency?'))],
      a: [report()],
    });
    const { id } = await cli.json('run Price the cart --title Prices', 3);
    const { status, stdout } = await cli.run(`status ${id}`);
    assert.equal(status, 0);
    assertShows(
      stdout,
      'Prices',
      id,
      'Price the cart',
      '✓ Step a',
      'Which currency?',
      `answer ${id}`,
    );
  });

  it('prints the report in Markdown for a program, and without its marks for a person', async () => {
    cli.play({ coordinator: [finish({ summary: 'The total is right.' })] });
    const { id } = await cli.json('run Look');
    const { markdown } = await cli.installation.api.document(id);
    assert.equal((await cli.run(`report ${id}`)).stdout.trim(), markdown.trim());
    assert.equal((await cli.json(`report ${id}`)).report, markdown);
    const { stdout } = await cli.run(`report ${id}`, plainTerminal);
    assertShows(stdout, 'The total is right.');
    assert.doesNotMatch(stdout, /\*\*|^#/m);
  });

  it('strips escape sequences from what a model wrote, and spells them out in a permission', async () => {
    const sequences = `${escape}]0;owned\x07${escape}[2J\x9b31m\r`;
    cli.play({
      coordinator: [
        plan(step('a', { title: `Title${sequences}` })),
        finish({ summary: `Summary${sequences} &#27;[2J` }),
      ],
      a: [shell(`touch 'a${escape}]0;hidden\x07'`), report()],
    });
    const asked = await cli.run('run Be loud');
    assertShows(asked.stderr, String.raw`touch 'a\u001b]0;hidden\u0007'`);
    const [{ id }] = await cli.json('list');
    const outputs = [asked];
    for (const words of [
      `answer ${id} deny --wait`,
      `show ${id}`,
      `report ${id}`,
      `wait ${id} --json`,
    ])
      outputs.push(await cli.run(words));
    for (const { stdout, stderr } of outputs)
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]/u);
    const { stdout } = await cli.run(`report ${id}`, plainTerminal);
    assert.deepEqual([stdout.includes('Summary'), stdout.includes(escape)], [true, false]);
  });
});
