import assert from 'node:assert/strict';
import { failingPartOf } from '../../../src/engine/evidence/job-log';
import { limits } from '../../../src/engine/base/limits';
import { block, withBlocks } from '../../../src/engine/results/views/body-blocks';
import {
  inert,
  withoutCommands,
  withoutMentions,
} from '../../../src/engine/results/views/inert-text';
import { valueHider } from '../../../src/engine/results/views/variables';

describe('The values of variables', () => {
  for (const [command, shown] of [
    ['API_PASS=hunter2 npm test', 'API_PASS=… npm test'],
    [`A="x y" B='$z' C=$(cat a b) D=a\\ b make E=5`, 'A=… B=… C=… D=… make E=…'],
    ['export URL=postgres://me:pw@db/x?a=b && env N=1 pytest', 'export URL=… && env N=… pytest'],
    [`docker run -e 'NAME=a b' --env=X=y app`, `docker run -e 'NAME=…' --env=X=… app`],
    [`sh -c "KEY=abc npm test"`, `sh -c "KEY=… npm test"`],
    ['set "PIN=12 34" && npm test', 'set "PIN=…" && npm test'],
    [`$env:PIN = '12 34'; npm test`, '$env:PIN = …; npm test'],
    ['mvn test -Ddb.password=abc --api-token=xyz', 'mvn test -Ddb.password=… --api-token=…'],
    ['jest --reporter=dot && [ a == b ]', 'jest --reporter=dot && [ a == b ]'],
  ])
    it(`are hidden in ${command}`, () => assert.equal(valueHider([command])(command), shown));

  it('are hidden without their names only if they could be secret', () => {
    const hide = valueHider(['NODE_ENV=production CI=1 DB_PASS=letmein ID=a1b2c3d4 npm test']);
    assert.equal(
      hide('1 production run, with letmein and a1b2c3d4'),
      '1 production run, with [hidden] and [hidden]',
    );
  });
});

describe('Inert text', () => {
  const text = '@sam fixes #1, !2, %3, &4 and $5\n/merge\n> /close';
  it("has no reference, mention or command if it is a model's, and reads the same", () => {
    assert.doesNotMatch(inert(text), /[@#!%&$/]\w/);
    assert.deepEqual(
      [inert(text).replaceAll('\u2060', ''), inert(inert(text))],
      [text, inert(text)],
    );
  });

  it('skips no check', () =>
    assert.doesNotMatch(inert('[skip ci] [CI SKIP] [no ci]\nskip-checks: true'), /\[\w|skip-c/));

  it("keeps its references if it is the user's", () => {
    assert.deepEqual(withoutMentions(text).match(/[@#!%&$/]\w/g), ['#1', '!2', '%3', '&4', '$5']);
  });

  it("loses a bot's commands in a reply, and keeps its paths and addresses", () => {
    assert.doesNotMatch(withoutCommands('Now /deploy, (.deploy) or !build'), /[/.!]\w/);
    const plain = 'See src/a.js and https://example.com/a. Done!';
    assert.equal(withoutCommands(plain), plain);
  });
});

describe("The blocks of a pull request's body", () => {
  const body = `Mine\n\n${block('notes', '')}\n\n${block('proof', 'Old')}\n\nMine too`;

  it('are replaced, also after a browser has changed their line ends', () => {
    const edited = body.replaceAll('\n', '\r\n');
    assert.equal(withBlocks(edited, { notes: '', proof: 'Old' }), edited);
    assert.match(
      withBlocks(edited, { notes: 'Mind $&', proof: 'New' }),
      /^Mine\r[^]*Mind \$&[^]*New[^O]*Mine too$/,
    );
  });

  it('stay if a person has edited them, and stay away if a person has deleted them', () => {
    const once = withBlocks(body.replace('Old', 'Old, says Sam'), { notes: '', proof: 'New' });
    assert.deepEqual(
      withBlocks(once, { notes: '', proof: 'Newer' }).match(/Old, says Sam|New\w*/g),
      ['Old, says Sam', 'Newer'],
    );
    assert.equal(withBlocks('All mine', { notes: 'A', proof: 'B' }), 'All mine');
  });

  it('cannot be ended by their own text', () => {
    const tricked = block('proof', 'A <!-- /taskwright:proof --> B');
    assert.equal(withBlocks(tricked, { notes: '', proof: 'New' }), block('proof', 'New'));
  });
});

describe("The failing part of a job's log", () => {
  it('is the step that failed, on GitHub', () => {
    const lines = [
      '##[group]Run npm ci',
      'added 9 packages',
      '##[group]Run npm test',
      '##[endgroup]',
      '\x1b[31mnot ok 1\x1b[0m',
      '##[error]Process completed with exit code 1.',
      'Post job cleanup.',
    ];
    const log = `\uFEFF${lines.map((line) => `2027-01-04T10:00:00.1234567Z ${line}\r\n`).join('')}`;
    assert.equal(
      failingPartOf(log),
      'Run npm test\nnot ok 1\n##[error]Process completed with exit code 1.',
    );
  });

  it('is the script, on GitLab', () => {
    const section = (mark: string, title = '') => `section_${mark}\r\x1b[0K${title}`;
    const log = [
      section('start:1:get_sources', 'Getting source'),
      section('start:2:step_script', 'Executing'),
      '$ npm test',
      '10%\r100%',
      'not ok 1',
      section('end:3:step_script') + section('start:4:cleanup_file_variables'),
      'ERROR: Job failed',
    ];
    assert.equal(failingPartOf(log.join('\n')), 'Executing\n$ npm test\n100%\nnot ok 1');
  });

  it('keeps the command, the failure and the end of a step of any length', () => {
    const passes = Array.from({ length: 50_000 }, (_, index) => `ok ${index} - handles an error`);
    const part = failingPartOf(
      ['$ npm test', ...passes, 'not ok - counts', '  expected: 2', ...passes, '# fail 1'].join(
        '\n',
      ),
    );
    assert.match(part, /^\$ npm test\n[^]*not ok - counts\n {2}expected: 2[^]*# fail 1$/);
    assert.ok(part.length <= limits.logCharacters);
  });
});
