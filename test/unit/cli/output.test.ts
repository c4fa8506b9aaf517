import assert from 'node:assert/strict';
import { finish, plan, report, shell, step, write } from '../../../dev/model/moves';
import { TranscriptPrinter } from '../../../src/cli/transcript';
import { terminalOn } from '../../../src/cli/terminal';
import { assertShows, useCli } from '../../support/cli';

describe('taskwright output', () => {
  const cli = useCli();
  let id: string;
  const commands = async (words = '') =>
    (await cli.json(`output ${id}${words}`)).map(({ command }) => command);

  beforeEach(async () => {
    const a = [write('code.js', ''), shell('ls src'), report()];
    cli.play({ coordinator: [plan(step('a')), finish()], a });
    cli.onCommand((command) => ({ exit: 0, output: `\x1b[31m${command} says\x07 hello` }));
    ({ id } = await cli.json('run Add code --check lint --check lint-css'));
  });

  it("prints each check's latest output, as harmless text", async () => {
    assert.deepEqual((await commands()).sort(), ['lint', 'lint-css']);
    assertShows((await cli.run(`output ${id} css`)).stdout, '`lint-css`', 'lint-css says hello');
  });

  it('finds a run by its whole command, by a part, or by its number', async () => {
    assert.deepEqual(await commands(' lint'), ['lint']);
    assert.deepEqual(await commands(' ls'), ['ls src']);
    const all = await cli.json(`output ${id} --list`);
    const { number } = all.find(({ command }) => command === 'ls src');
    assert.deepEqual(await commands(` ${number}`), ['ls src']);
    await cli.refused(`output ${id} lin`, 2, 'invalid');
    await cli.refused(`output ${id} 99`, 1, 'not-found');
  });
});

describe('A conversation that is printed as it grows', () => {
  it('has each line once, a tool as soon as it starts, and a reply only when it is whole', () => {
    let text = '';
    const stdout = { write: (more: string) => (text += more) };
    const terminal = terminalOn({ stdin: {}, stdout, stderr: {} } as never, {});
    const printer = new TranscriptPrinter(terminal, {});
    const tool = { message: 'm', kind: 'tool', does: 'run', verb: 'Run', subject: 'npm test' };
    const ended = { ...tool, status: 'completed', exit: 1, output: '1 \x1b[2Jfailing' };
    const reply = (words: string) => ({ message: 'm', kind: 'reply', text: words });
    const show = (isFinal: boolean, ...lines: unknown[]) =>
      printer.print(lines as never, { isFinal });

    show(false, { ...tool, status: 'running', output: '' });
    assert.equal(text, '› Run npm test\n');
    show(false, ended, reply('It fa'));
    show(true, ended, reply('It fails.'));
    assert.equal(text, '› Run npm test\n    1 failing\n    exit 1\nModel:\n    It fails.\n');
  });
});
