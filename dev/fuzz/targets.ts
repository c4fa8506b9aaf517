// The parsers that this project wrote, each with what must hold for any input.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { repository } from '../paths.mjs';
import { scriptFor } from '../../src/engine/adapters/shell/powershell-script';
import { decodeJournal } from '../../src/engine/adapters/store/journal';
import { Refusal } from '../../src/engine/base/errors';
import { limits } from '../../src/engine/base/limits';
import { checksIn, kindOf, mayChangeThings } from '../../src/engine/evidence/commands';
import { narrowed } from '../../src/engine/evidence/invocations/narrowing';
import { partsToRun } from '../../src/engine/evidence/invocations/rest';
import { failingPartOf } from '../../src/engine/evidence/job-log';
import { fromPowerShell } from '../../src/engine/evidence/powershell';
import { ResultReader } from '../../src/engine/evidence/results/reader';
import * as shell from '../../src/engine/evidence/shell-syntax';
import { splitList } from '../../src/engine/model/list';
import { rolesByPlaybook } from '../../src/engine/repository';
import { readBrief } from '../../src/engine/repository/brief';
import { readPlaybook } from '../../src/engine/repository/playbook';
import { valueHider } from '../../src/engine/results/views/variables';
import { parseCall } from '../../src/engine/runner/calls';
import { mutationsOf } from './mutations';

const commands = [
  'npm test',
  'cd "a b" && CI=1 npx jest --ci 2>&1 | tail -n 20',
  "bash -lc 'pytest -q || true'; echo $?",
  'for f in $(git ls-files); do if [ -f "$f" ]; then node "$f"; fi; done',
  'cat <<EOF > out.txt\n${HOME:-x} `date`\nEOF\n(make check) &',
  'Set-Location "C:\\a b"; & ".\\gradlew.bat" test; if ($?) { exit $LASTEXITCODE }',
];

const makefile = 'JEST := jest\ncheck: lint # all\n\t@$(JEST) --bail \\\n\t-i\nlint:\n\teslint .\n';

const calls = [
  { name: 'overview', args: ['abc', 'step'] },
  { name: 'changes', args: ['abc', { worktree: 'w', sinceReview: true }] },
  {
    name: 'act',
    args: [{ kind: 'message', task: 'a', text: 'Hi', step: 's', attachments: ['f'] }],
  },
  {
    name: 'act',
    args: [{ kind: 'create-task', draft: { goal: 'Go' }, id: 'abcdefghijkl' }],
    preferences: { trust: 'trusted' },
  },
].map((call) => JSON.stringify(call));

const jobLogs = [
  '2027-01-04T10:00:00.1Z ##[group]Run npm test\r\nnot ok 1\n##[error]Process completed\n',
  'section_start:1:step_script\r\x1b[0K$ make\n10%\r100%\nError: no\nsection_start:2:cleanup_x\n',
];

export const targets = {
  'job log': () =>
    fc.property(mutationsOf(jobLogs), (log) => {
      assert.ok(failingPartOf(log).length <= limits.logCharacters);
    }),

  variables: () =>
    fc.property(mutationsOf(commands), (typed) => {
      const command = `API_PASS=made-up-value ${typed}`;
      assert.doesNotMatch(valueHider([command])(command), /made-up-value/);
    }),

  shell: () =>
    fc.property(mutationsOf(commands), (typed) => {
      for (const command of [typed, fromPowerShell(typed)]) {
        for (const read of [
          checksIn,
          mayChangeThings,
          shell.maskIn,
          shell.programsIn,
          shell.hasPipe,
        ])
          read(command);
        shell.withoutWrapper(command, true);
        shell.writesByName(command, 'out.txt');
        assert.equal(typeof shell.plainForm(command).command, 'string');
        assert.ok(['look', 'check', 'other'].includes(kindOf(command)));
      }
    }),

  powershell: () =>
    fc.property(mutationsOf(commands), (typed) => {
      assert.match(scriptFor(typed), /\nexit 1$/);
    }),

  output: () =>
    fc.property(
      mutationsOf([...textsIn('test/fixtures/runners'), ...textsIn('test/fixtures/trouble')]),
      fc.nat(),
      (output, at) => {
        const results = resultsOf(output);
        const place = at % (output.length + 1);
        assert.deepEqual(resultsOf(output.slice(0, place), output.slice(place)), results);
        const { passed = 0, failed = 0, skipped = 0 } = results ?? {};
        for (const amount of [passed, failed, skipped])
          assert.ok(Number.isInteger(amount) && amount >= 0, String(amount));
      },
    ),

  invocations: () =>
    fc.property(mutationsOf(commands), mutationsOf([makefile]), (command, text) => {
      const read = (name: string) => (name.endsWith('Makefile') ? text : undefined);
      for (const check of [command, 'make check']) {
        const invocations = [
          ...narrowed(check, [{ path: 'a.test.js', text }], read),
          ...partsToRun(check, read),
        ];
        assert.ok(invocations.every((each) => each.command.trim() !== ''));
      }
    }),

  'front-matter': () =>
    fc.property(mutationsOf(textsIn('examples/team')), (text) => {
      const lines = text.split(/\r\n?|\n/).length;
      for (const { value, mistakes = [] } of [
        readBrief('.taskwright/briefs/a.md', text, rolesByPlaybook([])),
        readPlaybook('.taskwright/playbooks/a.md', text),
      ]) {
        assert.notEqual(value === undefined, mistakes.length === 0);
        for (const { line } of mistakes)
          assert.ok(line >= 1 && line <= lines, `Line ${line} of ${lines}`);
      }
    }),

  journal() {
    const journals = [1, 2, 3].flatMap((format) => textsIn(`test/fixtures/format-${format}/tasks`));
    const written = new Set(
      journals.flatMap((text) =>
        decodeJournal(Buffer.from(text)).commits.map((each) => JSON.stringify(each)),
      ),
    );
    return fc.property(mutationsOf(journals), (text) => {
      const read = attempt(() => decodeJournal(Buffer.from(text)), /is damaged|newer Taskwright/);
      for (const commit of read?.commits ?? []) assert.ok(written.has(JSON.stringify(commit)));
    });
  },

  socket: () =>
    fc.property(fc.oneof(mutationsOf(calls), fc.json()), (text) => {
      const message = attempt((): unknown => JSON.parse(text), /JSON/);
      try {
        const call = parseCall(message);
        assert.deepEqual(parseCall(call), call);
      } catch (error) {
        assert.ok(error instanceof Refusal && error.code === 'invalid', String(error));
      }
    }),

  list: () =>
    fc.property(
      mutationsOf([
        '# Bugs\n- [ ] One\n  more\n- [x] Two\n\n1. Three\n```\n- no\n```\nEnd',
        'a\nb',
      ]),
      (text) => {
        const { goals } = splitList(text);
        assert.ok(goals.every((goal) => goal.trim() !== ''));
        assert.ok(goals.join('').length <= text.length);
      },
    ),
};

function resultsOf(...chunks: string[]) {
  const reader = new ResultReader();
  for (const chunk of chunks) reader.write(chunk);
  return reader.end();
}

/** Nothing, if it fails in the way that is expected. */
function attempt<T>(work: () => T, expected: RegExp) {
  try {
    return work();
  } catch (error) {
    assert.match(String(error), expected);
    return undefined;
  }
}

function textsIn(folder: string) {
  return fs
    .readdirSync(path.join(repository, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .sort()
    .map((file) => fs.readFileSync(file, 'utf8'));
}
