import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { pick } from 'lodash-es';
import { repository } from '../../dev/paths.mjs';
import { repositoryFolder } from '../../src/engine/adapters/repository';
import { readRepository } from '../../src/engine/repository';
import { briefText } from '../../src/engine/repository/brief';
import { readConfig } from '../../src/engine/repository/config';
import { mistakeText } from '../../src/engine/repository/mistakes';
import { useScratchFolder } from '../support/scratch-folder';

const examples = path.join(repository, 'examples', 'team');
const example = (name: string) => fs.readFileSync(path.join(examples, name), 'utf8');

function read(files: Record<string, string>) {
  const names = Object.keys(files).map((name) => `.taskwright/${name}`);
  return readRepository({
    namesIn: (folder) =>
      names.filter((name) => path.dirname(name) === folder).map((name) => path.basename(name)),
    read: (file) => files[file.replace('.taskwright/', '')],
  });
}

const front = (...lines: string[]) => ['---', ...lines, '---', 'Do it.'].join('\n');
const role = (...lines: string[]) =>
  front('roles:', '  maker:', ...lines.map((line) => `    ${line}`));

describe("A repository's .taskwright folder", () => {
  const clean = {
    'config.jsonc': '{\n  "checks": ["npm test"],\n  "workIn": "worktree"\n}\n',
    'playbooks/upgrade.md': example('playbooks/upgrade.md'),
    'playbooks/review.md': example('playbooks/review.md'),
    'briefs/upgrade.md': example('briefs/upgrade.md'),
    'briefs/review.md': example('briefs/review.md'),
  };
  const variants: Record<string, (text: string) => string> = {
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    'a byte-order mark': (text) => `\uFEFF${text}`,
    'trailing commas': (text) =>
      text.replace(/(?<=\w"?)\](?=,?\n| })/g, ',]').replace('"worktree"', '$&,'),
    'other letter case in ids': (text) =>
      text.replace(
        /(?<=playbook: |after: \[?|workIn"?: "?|type: |seenToPass: |^ {2}(?=auditor))\w+/gm,
        (id) => id.toUpperCase(),
      ),
    'every line indented': (text) => text.replace(/^(?=.)/gm, '  '),
    'blank lines and spaces around the dashes': (text) => text.replace(/^---$/gm, '\n--- '),
  };
  for (const [name, vary] of Object.entries(variants)) {
    it(`reads the same with ${name}`, () => {
      const varied = Object.fromEntries(
        Object.entries(clean).map(([file, text]) => [file, vary(text)]),
      );
      assert.notDeepEqual(varied, clean);
      assert.deepEqual(read(varied), { ...read(clean), mistakes: [] });
    });
  }

  it("marks a brief's profile for a role that its playbook lacks, with the nearest role", () => {
    const mistakesWith = (playbook: string, name: string) =>
      read({
        'playbooks/make.md': front(
          'roles:',
          '  maker:',
          '    guidance: Make it.',
          '    writes: true',
        ),
        'briefs/a.md': front(`playbook: ${playbook}`, 'profiles:', `  ${name}:`, '    model: a/b'),
      }).mistakes.map(({ line, message }) => [line, /mean "(.*)"/.exec(message)?.[1] ?? message]);
    assert.deepEqual(mistakesWith('make', 'makr'), [[4, 'maker']]);
    assert.deepEqual(mistakesWith('compare', 'modela'), [[4, 'model-a']]);
    for (const name of ['maker', 'coordinator', 'worker'])
      assert.deepEqual(mistakesWith('make', name), []);
    assert.deepEqual(mistakesWith('flexible', 'tester'), []);
  });

  // prettier-ignore
  const mistakes: [file: string, text: string, expected: RegExp][] = [
    ['config.jsonc', '{\n"requiredCheks": []}', /line 2: "requiredCheks" is not known here. Did you mean "requiredChecks"\?$/],
    ['config.jsonc', '{"worktree": {\n\n"setupCommand": ""}}', /line 3: .*Did you mean "setUpCommand"\?/],
    ['config.jsonc', '{"checks": ["a"],\n"checks": ["b"]}', /line 2: "checks" appears twice/],
    ['config.jsonc', '{"checks": [\n"a",\n1]}', /line 3: checks: /],
    ['config.jsonc', '{\n"workIn": "worktre"}', /line 2: workIn: .*Did you mean "worktree"\?/],
    ['config.jsonc', '{\n"checks": ["a"\n"b"]}', /line 3: comma expected/],
    ['config.json', '{}', /Rename this file/],
    ['briefs/a.md', front('title: One', 'playbok: debug'), /line 3: .*Did you mean "playbook"\?/],
    ['briefs/a.md', front('playbook: debgu'), /line 2: There is no playbook "debgu". Did you mean "debug"\?/],
    ['briefs/a.md', front('title: {{package}}'), /line 2: title: .*in quotes/],
    ['briefs/a.md', front('notes: One', 'title: Fix: the total'), /line 3: .*in quotes/],
    ['briefs/a.md', front('checks: a', 'checks: b'), /line 3: This key appears twice/],
    ['briefs/a.md', front('requiredChecks:', '  - npm test', '  - npm ls {{package}}'), /line 4: An input is never put into a command/],
    ['briefs/a.md', `${front('inputs:', '  pakage: Which')} {{package}}`, /line 3: .*Did you mean "package"\?/],
    ['briefs/a.md', front('budget:', '  cost: lots'), /line 3: cost: The value must be a number/],
    ['briefs/a.md', '---\ntitle: One\n---\n', /line 3: The body is the goal/],
    ['briefs/a.md', '---\ntitle: One\nDo it.', /line 1: .*no closing line/],
    ['config.jsonc', '{"checks": "npm test"}', /checks: The value must be a list, such as \["npm test"\]/],
    ['config.jsonc', "{'checks': []}", /Use plain double quotes/],
    ['config.jsonc', '{"setUpCommand": ""}', /This key belongs under "worktree"/],
    ['briefs/a.md', front('budget:', '\tcost: 1'), /line 3: Indent with spaces/],
    ['briefs/a.markdown', 'Do it.', /Only files that end in \.md/],
    ['playbook/a.md', role(), /Move it to \.taskwright\/playbooks/],
    ['playbooks/a.md', front('roles:', '  fixer:', '  writes: true'), /line 4: "writes" reads as a role/],
    ['playbooks/a.md', role('fresh: true'), /line 4: .*This key belongs under "gates"/],
    ['playbooks/a.md', role('fields: { a: { description: The test, which fails first } }'), /contains a comma, put it in quotes/],
    ['playbooks/a.md', 'Do it.', /line 1: roles: /],
    ['playbooks/Debug.md', role(), /"debug" is built in/],
    ['playbooks/a.md', role('permissions: all'), /line 4: "permissions" is not known here/],
    ['playbooks/a.md', role('writes: maybe'), /line 4: writes: The value must be true or false/],
    ['playbooks/a.md', role('writes: true', 'gates: { verifies: true }'), /line 4: A role that verifies cannot write/],
    ['playbooks/a.md', front('roles:', '  Verifier: { writes: true }'), /line 3: A role that verifies cannot write/],
    ['playbooks/a.md', front('roles:', '  a:', '  b: { gates: { verifies: yes, continues: a } }'), /line 4: A role that verifies cannot continue/],
    ['playbooks/a.md', role('writes: true', 'gates:', '  afterLastChange: true'), /line 6: .*cannot come after the last change/],
    ['playbooks/a.md', role('gates:', '  after: [makr]'), /line 5: There is no role "makr". Did you mean "maker"\?/],
    ['playbooks/a.md', role('gates:', '  after: maker'), /line 4: These roles wait for each other/],
    ['playbooks/a.md', role('fields: { test: The test }', 'gates: { seenToPass: test }'), /line 5: There is no field of type command/],
    ['playbooks/a.md', role('fields:', '  test: { type: command, optional: true }', 'gates: { seenToPass: test }'), /line 5: .*cannot be optional/],
    ['playbooks/a.md', role('fields: { constructor: Which }'), /line 4: constructor: Choose another name/],
    ['playbooks/a.md', front('roles:', '  a:', '  A:'), /line 4: .*appears twice/],
    ['playbooks/a.md', front('roles:', '  coordinator:'), /line 3: "coordinator" is reserved by Taskwright/],
    ['playbooks/a.md', front('gates: { approval: true }', 'roles:', '  a:'), /line 2: An approval must come before a role that writes/],
  ];
  for (const [file, text, expected] of mistakes) {
    it(`finds the mistake in ${JSON.stringify(text)}, and loads the other files`, () => {
      const found = read({ 'briefs/good.md': 'Look.', 'playbooks/good.md': role(), [file]: text });
      assert.deepEqual(
        found.mistakes.map((each) => each.file),
        [`.taskwright/${file}`],
      );
      assert.match(mistakeText(found.mistakes[0]), expected);
      assert.deepEqual(
        [found.briefs.length, found.playbooks.length, !found.config],
        [1, 1, file.startsWith('config')],
      );
    });
  }

  it('keeps values as they were typed, and takes a README for no brief', () => {
    const { briefs } = read({
      'briefs/a.md': front('title: 1.10', 'checks: true', 'notes:', 'budget: { cost: $2.50 }'),
      'briefs/README.md': 'Ours.',
    });
    assert.deepEqual(
      briefs.map(({ title, checks, budget }) => [title, checks, budget?.cost]),
      [['1.10', ['true'], 2.5]],
    );
  });

  it('reads back all that a brief was saved with', () => {
    const brief = {
      name: 'Careful',
      goal: 'Do it.',
      planFirst: true,
      checks: ['npm test'],
      budget: { cost: 0 },
    };
    const [saved] = read({ 'briefs/careful.md': briefText(brief) }).briefs;
    assert.deepEqual(pick(saved, Object.keys(brief)), brief);
  });

  it('gives any damaged file a line within it, and never throws', () => {
    const damage = fc.tuple(
      fc.constantFrom(...Object.entries(clean)),
      fc.nat(),
      fc.nat(9),
      fc.string({ unit: fc.constantFrom(...'{}[]:-*&"\n ,a!|'), maxLength: 4 }),
    );
    fc.assert(
      fc.property(damage, ([[file, text], at, cut, junk]) => {
        const damaged =
          text.slice(0, at % text.length) + junk + text.slice((at % text.length) + cut);
        for (const { line, message } of read({ [file]: damaged }).mistakes) {
          assert.ok(line >= 1 && line <= damaged.split('\n').length);
          assert.doesNotMatch(message, /Cannot read|is not a function/);
        }
      }),
      { numRuns: 1000, seed: 1 },
    );
  });

  it('has a JSON schema with the keys that the config takes', () => {
    const { properties } = JSON.parse(
      fs.readFileSync(path.join(repository, 'media', 'config.schema.json'), 'utf8'),
    );
    const keysBeside = (text: string) =>
      readConfig(text)
        .mistakes![0].message.replace(/.*from: |\.$/g, '')
        .split(', ')
        .sort();
    assert.deepEqual(keysBeside('{"zzzzzzzz": 1}'), Object.keys(properties).sort());
    assert.deepEqual(
      keysBeside('{"worktree": {"zzzzzzzz": 1}}'),
      Object.keys(properties.worktree.properties).sort(),
    );
  });

  describe('on the disk', () => {
    const scratch = useScratchFolder();
    const folder = () => repositoryFolder(scratch.folder, examples);
    const write = (name: string, text: string) =>
      fs.writeFileSync(path.join(scratch.folder, name), text);

    it('is set up from what the project has, and never replaced', () => {
      write('package.json', '{"scripts": {"test": "jest", "lint": "xo"}}');
      for (const name of ['pnpm-lock.yaml', '.env']) write(name, '');
      folder().setUp({ withExamples: true });
      const { config, briefs, playbooks, mistakes } = folder().read();
      assert.deepEqual(config, {
        checks: ['pnpm run lint', 'pnpm test'],
        requiredChecks: [],
        workIn: undefined,
        whenReady: undefined,
        worktree: { copyFiles: [], setUpCommand: '' },
      });
      assert.deepEqual([briefs.length, playbooks.length, mistakes], [2, 2, []]);
      write('.taskwright/config.jsonc', '{}');
      assert.deepEqual(folder().setUp({ withExamples: false }), [
        { file: '.taskwright/config.jsonc', isNew: false },
      ]);
      assert.equal(folder().read().config?.checks, undefined);
    });

    it('gives back a brief as it was saved, whatever its texts hold', () => {
      const brief = {
        name: '../Café: "ours"',
        title: 'no',
        goal: '---\nUp {{package}}',
        notes: 'a\n---\nb: *c',
        requiredChecks: ['echo "a: b" # c'],
        budget: { cost: 0 },
      };
      assert.deepEqual(folder().saveBrief({ ...brief, profiles: { worker: {} } }), {
        file: '.taskwright/briefs/café-ours.md',
        isSaved: true,
      });
      assert.deepEqual(folder().read().briefs, [
        { ...brief, file: '.taskwright/briefs/café-ours.md' },
      ]);
      assert.equal(folder().saveBrief(brief).isSaved, false);
    });

    it('refuses a file over the limit, by its name', () => {
      folder().setUp({ withExamples: true });
      write('.taskwright/briefs/review.md', 'a'.repeat(300_000));
      assert.deepEqual(folder().read().mistakes.map(mistakeText), [
        '.taskwright/briefs/review.md, line 1: This file is over 256 KB, so it was not read.',
      ]);
    });
  });
});
