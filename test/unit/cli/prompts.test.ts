import assert from 'node:assert/strict';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { type Prompts, terminalPrompts } from '../../../src/cli/prompts';

const [enter, down, ctrlC, escape] = ['\r', '\x1b[B', '\x03', '\x1b'];
const choices = ['a', 'b'].map((value) => ({ value, label: value.toUpperCase() }));

/** Types the keys once the prompt is drawn. With none, the command closes the prompt instead. */
async function typed(ask: (prompts: Prompts) => Promise<unknown>, keys?: string) {
  const [input, output, closing] = [new PassThrough(), new PassThrough(), new AbortController()];
  const drawn = once(output, 'data');
  const answer = ask(terminalPrompts({ input, output, signal: closing.signal }));
  await drawn;
  if (keys) input.write(keys);
  else closing.abort();
  return answer;
}

describe('The prompts at a terminal', () => {
  it('confirm with y or n, and take Enter for no unless yes is proposed', async () => {
    assert.equal(await typed((prompts) => prompts.confirm('Go?'), 'y'), true);
    assert.equal(await typed((prompts) => prompts.confirm('Go?', true), 'n'), false);
    assert.equal(await typed((prompts) => prompts.confirm('Go?'), enter), false);
    assert.equal(await typed((prompts) => prompts.confirm('Go?', true), enter), true);
  });

  it('choose one or several, and take none only where some were proposed', async () => {
    assert.equal(await typed((prompts) => prompts.select('Which?', choices), down + enter), 'b');
    assert.deepEqual(await typed((prompts) => prompts.several('Which?', choices, ['a']), enter), [
      'a',
    ]);
    assert.deepEqual(
      await typed((prompts) => prompts.several('Which?', choices, ['a']), ` ${enter}`),
      [],
    );
    assert.deepEqual(
      await typed((prompts) => prompts.several('Which?', choices), `${enter} ${enter}`),
      ['a'],
    );
  });

  it('take no empty text', async () => {
    assert.equal(await typed((prompts) => prompts.text('What?'), `${enter}Yen${enter}`), 'Yen');
  });

  it('end the command with 130 on Ctrl+C, on Escape, and when the command closes them', async () => {
    for (const keys of [ctrlC, escape, undefined])
      await assert.rejects(
        typed((prompts) => prompts.select('Which?', choices), keys),
        { code: 'interrupted', status: 130 },
      );
  });
});
