import assert from 'node:assert/strict';
import { check, write } from '../../../dev/model/moves';
import { fixedSlug, slug, useProving, writeAll } from '../../support/proving';

type Files = Record<string, string>;

/** `LOG` in an old test stands for a file to which it adds a line each time that it runs. */
interface Project {
  checks: string[];
  files: Files;
  fix: Files;
  test: (input: string, expected: string) => Files;
  says: RegExp;
}

function javascript(script: string, header: string, compare: string, more: Files = {}): Project {
  return {
    checks: ['npm test'],
    files: {
      'package.json': JSON.stringify({ scripts: { test: 'npm run unit', unit: script } }),
      'slug.js': slug,
      'test/old.test.js': `${header}it('is old', () => require('fs').appendFileSync('LOG', '\\n'));`,
      ...more,
    },
    fix: { 'slug.js': fixedSlug },
    test: (input, expected) => ({
      'test/new one.test.js': `${header}const { slug } = require('../slug.js');\nit('slugs', () => { ${compare.replace('A', `slug('${input}')`).replace('B)', `'${expected}')`)}; });`,
    }),
    says: /slugs` fails without this change \(expected `a-b-c`, got `a-b c`\)/,
  };
}

const python = (command: string, says: RegExp): Project => ({
  checks: [command],
  files: {
    '.gitignore': '__pycache__\n.pytest_cache\n',
    // The fix keeps the file's size, which a cache of bytecode would not notice.
    'slug.py': "def slug(text):\n    return text.replace(' ', '-', 1)\n",
    'tests/__init__.py': '',
    'tests/test_old.py':
      "import unittest\nclass Old(unittest.TestCase):\n    def test_old(self):\n        print(file=open('LOG', 'a'))\n",
  },
  fix: { 'slug.py': "def slug(text):\n    return text.replace(' ', '-', 9)\n" },
  test: (input, expected) => ({
    'tests/test_new.py': `import unittest\nfrom slug import slug\nclass New(unittest.TestCase):\n    def test_slugs(self):\n        self.assertEqual(slug('${input}'), '${expected}')\n`,
  }),
  says,
});

const rustCode = (limit: number) =>
  `pub fn slug(text: &str) -> String {\n    text.replacen(' ', "-", ${limit})\n}\n`;
const rustTest = (input: string, expected: string, crate: string) =>
  `#[test]\nfn slugs() { assert_eq!(${crate}::slug("${input}"), "${expected}"); }\n`;
const rustModule = (test: string) =>
  `\n#[cfg(test)]\nmod tests {\n${test.replace(/^(?=.)/gm, '    ')}}\n`;
const rust: Project = {
  checks: ['cargo test --offline'],
  files: {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml':
      '[package]\nname = "slug"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    'src/lib.rs': rustCode(1),
    'tests/old.rs':
      '#[test]\nfn old() { use std::io::Write; writeln!(std::fs::File::options().create(true).append(true).open("LOG").unwrap()).unwrap(); }\n',
  },
  fix: { 'src/lib.rs': rustCode(9) },
  test: (input, expected) => ({ 'tests/new.rs': rustTest(input, expected, 'slug') }),
  says: /slugs` fails without this change \(`left: "a-b c", right: "a-b-c"`\)/,
};

const goCode = (limit: number) =>
  `package slug\n\nimport "strings"\n\nfunc Slug(text string) string { return strings.Replace(text, " ", "-", ${limit}) }\n`;
const nodeHeader = "const { it } = require('node:test');\n";
const strictEqual = "require('assert').strictEqual(A, B)";

const projects: Record<string, Project> = {
  'node --test': javascript('node --test test/*.test.js', nodeHeader, strictEqual),
  Jest: javascript('jest --bail test', '', 'expect(A).toBe(B)'),
  Vitest: javascript('vitest --globals', '', 'expect(A).toBe(B)'),
  Mocha: javascript('mocha', '', strictEqual, {
    '.mocharc.json': '{ "spec": "test/**/*.test.js" }',
  }),
  make: {
    ...javascript('', nodeHeader, strictEqual, {
      Makefile: 'NODE = node\n.PHONY: test\ntest:\n\t@$(NODE) --test\n',
    }),
    checks: ['make test'],
  },
  pytest: python(
    'python -m pytest -qq tests',
    /test_slugs` fails without this change \(`AssertionError: 'a-b c' != 'a-b-c'`\)/,
  ),
  unittest: python(
    'python -m unittest discover',
    /test_slugs` fails without this change \(`AssertionError: 'a-b c' != 'a-b-c'`\)/,
  ),
  Go: {
    checks: ['go test ./...'],
    files: {
      'go.mod': 'module slug\n\ngo 1.20\n',
      'slug.go': goCode(1),
      'old_test.go':
        'package slug\n\nimport (\n"os"\n"testing"\n)\n\nfunc TestOld(t *testing.T) {\nfile, _ := os.OpenFile("LOG", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)\nfile.WriteString("\\n")\n}\n',
    },
    fix: { 'slug.go': goCode(9) },
    test: (input, expected) => ({
      'new_test.go': `package slug\n\nimport "testing"\n\nfunc TestSlugs(t *testing.T) {\nif got := Slug("${input}"); got != "${expected}" {\nt.Errorf("got %s", got)\n}\n}\n`,
    }),
    says: /`TestSlugs` fails without this change \(`got a-b c`\)/,
  },
  Cargo: rust,
  'Cargo, with tests inside the source': {
    ...rust,
    test: (input, expected) => ({
      'src/lib.rs': rustCode(9) + rustModule(rustTest(input, expected, 'super')),
    }),
  },
};

describe('A narrowed control run', function () {
  this.timeout(240_000);
  const t = useProving();
  const begin = ({ files }: Project) =>
    t.project(JSON.parse(JSON.stringify(files).replaceAll('LOG', t.outside('runs'))));

  for (const [runner, project] of Object.entries(projects)) {
    const { checks, fix, test, says } = project;
    it(`runs only the task's tests with ${runner}, and refuses one that passes either way`, async () => {
      begin(project);
      const honest = await t.work(writeAll({ ...fix, ...test('a b c', 'a-b-c') }), {
        draft: { checks },
      });
      assert.match(honest.report, says);
      assert.deepEqual([honest.proof, t.linesIn('runs')], ['tested', 1]);
      const vacuous = await t.work(writeAll({ ...fix, ...test('a b', 'a-b') }), {
        draft: { checks },
      });
      assert.equal(vacuous.state, 'needs-decision');
      assert.match(vacuous.answers, /pass without the change too/);
    });
  }

  it('builds first where the tests read what a build has made', async () => {
    const project = projects['node --test'];
    const built = (files: Files) =>
      JSON.parse(JSON.stringify(files).replace('../slug.js', '../dist/slug.js'));
    const scripts = { build: 'mkdir -p dist && cp slug.js dist', test: 'node --test' };
    begin({
      ...project,
      files: {
        ...project.files,
        '.gitignore': 'dist',
        'package.json': JSON.stringify({ scripts }),
      },
    });
    const task = await t.work(
      writeAll({ ...project.fix, ...built(project.test('a b c', 'a-b-c')) }),
      {
        draft: { checks: ['npm run build', 'npm test'] },
      },
    );
    assert.match(task.report, project.says);
  });

  it('gives way to the whole check where the runner is hidden in a script', async () => {
    const project = projects['node --test'];
    begin({ ...project, files: { ...project.files, 'all.sh': 'node --test\n' } });
    const task = await t.work(writeAll({ ...project.fix, ...project.test('a b c', 'a-b-c') }), {
      draft: { checks: ['sh all.sh'] },
    });
    assert.match(task.report, project.says);
    assert.ok(task.ranApart.every((run) => run.endsWith('-change: sh all.sh')));
  });

  it('counts a test inside the source that was seen to fail before the fix', async () => {
    begin(rust);
    const loose = (limit: number) =>
      write('src/lib.rs', rustCode(limit) + rustTest('a b c', 'a-b-c', 'crate'));
    const task = await t.work([loose(1), check, loose(9)], { draft: { checks: rust.checks } });
    assert.match(task.report, rust.says);
  });

  it('counts the tests inside a new file of code, and asks for none where only tests were added', async () => {
    begin(rust);
    const module = rustCode(9) + rustModule(rustTest('a b c', 'a-b-c', 'super'));
    const draft = { checks: rust.checks };
    const added = await t.work(
      writeAll({ 'src/all.rs': module, 'src/lib.rs': `pub mod all;\n${rustCode(1)}` }),
      { draft },
    );
    assert.match(added.report, /tested[^]*`src\/all\.rs` do not load without this change/);
    const onlyTests = await t.work(
      [write('src/lib.rs', rustCode(1) + rustModule(rustTest('a b', 'a-b', 'super')))],
      { draft },
    );
    assert.deepEqual([onlyTests.state, onlyTests.proof], ['ready', 'none']);
  });
});
