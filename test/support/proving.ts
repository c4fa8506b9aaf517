import fs from 'node:fs';
import path from 'node:path';
import { installTestRunners } from '../../dev/install/runners.mjs';
import { cast, finishTested, type Line, plan, report, step, write } from '../../dev/model/moves';
import { lay } from './proof';
import { useResults } from './results';

export const slug = "exports.slug = (text) => text.replace(' ', '-');\n";
export const fixedSlug = slug.replace('replace', 'replaceAll');

export const nodeTest = (name: string, body: string) =>
  `const { test } = require('node:test');\nconst assert = require('node:assert');\nconst fs = require('node:fs');\nconst { slug } = require('../slug.js');\ntest('${name}', async () => {\n  ${body}\n});\n`;
export const everySpace = "assert.strictEqual(slug('a b c'), 'a-b-c');";
export const oneSpace = "assert.strictEqual(slug('a b'), 'a-b');";

/** A green project with one bug that no test covers. */
export const slugProject = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  '.gitignore': 'local\n',
  'slug.js': slug,
  'test/old.test.js': nodeTest('slugs one space', oneSpace),
};

export const fix = write('slug.js', fixedSlug);
export const addTest = (body = everySpace) =>
  write('test/new.test.js', nodeTest('slugs every space', body));
export const writeAll = (files: Record<string, string>) =>
  Object.entries(files).map(([name, text]) => write(name, text));

/** Tasks on small projects with real test runners, whose coordinator never gives a reason for having no test. */
export function useProving() {
  // Rust's linker cannot write to a path with a percent sign.
  const t = useResults({ folderName: 'slugs 购物车' });
  let runners: ReturnType<typeof installTestRunners>;
  before(() => void (runners = installTestRunners()));
  beforeEach(async () => {
    const { env } = t.h.sandbox;
    Object.assign(env, runners.env, { PATH: [...runners.folders, env.PATH].join(path.delimiter) });
    await t.h.local.useEnvironment(env);
    t.h.settings.checkTimeoutMs = () => 120_000;
  });
  const outside = (name: string) => path.join(t.h.sandbox.root, name);
  return Object.assign(t, {
    /** A file outside every worktree. */
    outside,
    linesIn: (name: string) =>
      fs.existsSync(outside(name))
        ? fs.readFileSync(outside(name), 'utf8').split('\n').length - 1
        : 0,
    project(files: Record<string, string>) {
      t.sh('git rm -rq .');
      lay(t.h, files);
      t.sh('git add -A; git commit -qm Project');
    },
    /** One step makes the moves, and the coordinator then asks for Ready until it is granted or the user is asked. */
    async work(moves: Line[], { claim = {}, draft = {}, others = {} } = {}) {
      const closing = [1, 2, 3].map((take) => finishTested({ summary: `Take ${take}.`, ...claim }));
      const script = cast({
        coordinator: [plan(step('a')), ...closing],
        a: [...moves, report()],
        ...others,
      });
      const task = await t.run(script, { checks: ['npm test'], workIn: 'worktree', ...draft });
      const record = t.h.task(task.id);
      return {
        ...task,
        record,
        report: await t.report(task.id),
        /** All that Taskwright's tools answered the coordinator. */
        answers: Object.values(record.calls)
          .map(({ text }) => text)
          .join('\n'),
        ranApart: record.commands.flatMap(({ trial, command }) =>
          trial ? [`${trial.files}: ${command}`] : [],
        ),
      };
    },
  });
}

export const known = (command = 'npm test') => ({
  checks: [{ command, knownFailure: 'It is old.' }],
});
