import assert from 'node:assert/strict';
import { maskIn, plainForm, withoutWrapper } from '../../../src/engine/evidence/shell-syntax';

describe('a masked exit status', () => {
  for (const [command, why] of [
    ['npm test | tail', /"\|"/],
    ['npm test |& tee log', /"\|"/],
    ['npm test || true', /"\|\|"/],
    ['npm test; echo done', /";"/],
    ['npm test\necho done', /new line/],
    ['npm test &', /"&"/],
    ['! npm test', /"!"/],
    ['cd x && npm test 2>&1 | head', /"\|"/],
    ['(npm test || true) > log', /"\|\|"/],
    ['{ npm test; true; }', /";"/],
    ['timeout 9 /bin/bash -lc "npm test | cat"', /"\|"/],
    ['eval "npm test || :"', /"\|\|"/],
    ['if npm test; then echo ok; fi', /condition/],
    ['exit 0 && npm test', /"exit"/],
    ['trap "exit 0" EXIT && npm test', /"trap"/],
    ['echo "$(npm test)"', /nothing/],
    ['export OUT=$(npm test)', /nothing/],
    ['sh -c true', /nothing/],
    ['(/bin/true)', /nothing/],
    ['# npm test', /nothing/],
  ] as const) {
    it(`is found in ${JSON.stringify(command)}`, () => assert.match(maskIn(command) ?? '', why));
  }

  for (const command of [
    'cd x && npm test',
    'npm test -- --grep "a|b"',
    "grep -q 'a || b; c &' file",
    'grep -q a\\|b file',
    'npm test > log 2>&1',
    'npm test &> log',
    'npm test;',
    'npm test # | tail',
    'CI=1 npm test && echo ok',
    'export CI=1; npm test',
    'bash -c "npm run build && npm test"',
    '[[ -f out.js ]]',
  ]) {
    it(`is not found in ${JSON.stringify(command)}`, () =>
      assert.equal(maskIn(command), undefined));
  }
});

describe('the plain form of a check', () => {
  for (const [text, form] of [
    [' npm test 2>&1 ', { command: 'npm test' }],
    ['cd "购物 🛒" && make && make test', { command: 'make && make test', cd: '购物 🛒' }],
    ['cd $HOME && make', { command: 'cd $HOME && make' }],
  ] as const) {
    it(`of ${text.trim()} is ${form.command}`, () => assert.deepEqual(plainForm(text), form));
  }
});

describe('a program in front of a command', () => {
  it('is taken off only if it is known to pass the command on, or tests ran', () => {
    assert.deepEqual(
      [
        withoutWrapper('rtk npm run lint && rtk tsc', false),
        withoutWrapper('quiet npm test', true),
        withoutWrapper('setsid npm test', false),
      ],
      ['npm run lint && tsc', 'npm test', undefined],
    );
  });
});
