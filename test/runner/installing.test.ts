import assert from 'node:assert/strict';
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { sampleScript } from '../../dev/model/sample-script';
import { installActionlint } from '../../dev/install/conda.mjs';
import { installNewestNpm } from '../../dev/install/npm.mjs';
import { repository } from '../../dev/paths.mjs';
import { useMachine } from '../support/terminal';

/** The user's own npm, with its registry, but without what `npm test` has told it about this checkout. */
const npmEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)/.test(name),
  ),
);

describe('The command line, installed outside the checkout', function () {
  this.timeout(600_000);
  const m = useMachine({}, true);
  const npm = (cwd: string, ...args: string[]) =>
    promisify(execFile)('npm', [...args, '--no-audit', '--no-fund'], { cwd, env: npmEnv });

  /** A repository with this checkout's files as they are now, and nothing built or installed. */
  function freshSource() {
    const source = path.join(m.sandbox.root, 'source');
    const files = execFileSync(
      'git',
      ['ls-files', '-z', '--cached', '--others', '--exclude-standard'],
      { cwd: repository, encoding: 'utf8' },
    );
    for (const file of files
      .split('\0')
      .filter((each) => each && fs.existsSync(path.join(repository, each))))
      fs.cpSync(path.join(repository, file), path.join(source, file));
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Source']])
      execFileSync('git', args, { cwd: source, env: m.env, stdio: 'pipe' });
    return source;
  }

  const globalPrefix = () => path.join(m.sandbox.root, 'prefix');

  async function runInstalled(source: string) {
    const prefix = globalPrefix();
    fs.rmSync(source, { recursive: true });
    const call = { program: [path.join(prefix, 'bin', 'taskwright')] };
    m.play(sampleScript);
    const { report } = await m.json(['run', 'Fix the cart total', '--check', 'npm test'], 0, call);
    assert.match(report, /\*\*passed\*\* `npm test`/);
    assert.deepEqual(fs.readdirSync(path.join(prefix, 'lib/node_modules/taskwright')).sort(), [
      'CHANGELOG.md',
      'LICENSE',
      'README.md',
      'dist',
      'package.json',
    ]);
    return call;
  }

  it('runs the main job from npm pack, as the platforms workflow does too, and the demo with no account', async () => {
    const source = freshSource();
    await npm(source, 'pack', '--pack-destination', m.sandbox.root);
    const tarball = fs.readdirSync(m.sandbox.root).find((name) => name.endsWith('.tgz'))!;
    await npm(m.sandbox.root, 'install', '--global', '--prefix', globalPrefix(), `./${tarball}`);
    const call = await runInstalled(source);

    const PATH = [path.dirname(call.program[0]), m.env.PATH].join(path.delimiter);
    const script = path.join(repository, 'scripts', 'main-job.mjs');
    const job = await m.run([], { program: [process.execPath, script], env: { PATH } });
    assert.equal(job.status, 0, job.stdout + job.stderr);

    const TMPDIR = fs.mkdtempSync(path.join(m.sandbox.root, 'tmp'));
    m.play(() => 'The demo brings its own model.');
    const { status, stdout, stderr } = await m.run(['demo'], {
      ...call,
      env: { TMPDIR, OPENCODE_CONFIG_CONTENT: '' },
    });
    assert.equal(status, 0, stderr);
    assert.match(stderr, /scripted model, not an AI/);
    assert.doesNotMatch(stderr, /taskwright -C/);
    assert.match(stdout, /\*\*Ready\*\*[^]*^\+.*item\.quantity/m);
    assert.deepEqual(
      [m.model.requests, fs.readdirSync(TMPDIR).filter((name) => name.startsWith('taskwright'))],
      [[], []],
    );
  });

  it("runs the main job from a git URL, installed by npm 12 as the docs' workflow does it", async () => {
    const source = freshSource();
    const docs = fs.readFileSync(path.join(repository, 'docs', 'cli.md'), 'utf8');
    const [install] = /npm install .*TASKWRIGHT_URL.*/.exec(docs)!;
    const env = {
      ...npmEnv,
      PATH: [installNewestNpm(), process.env.PATH].join(path.delimiter),
      npm_config_prefix: globalPrefix(),
      TASKWRIGHT_URL: pathToFileURL(source).href,
    };
    await promisify(execFile)('sh', ['-c', install], { cwd: m.sandbox.root, env });
    execFileSync(path.join(globalPrefix(), 'bin', 'opencode'), ['--version'], { env: m.env });
    await runInstalled(source);
  });

  it('has a workflow for other platforms that actionlint accepts', () => {
    const file = path.join(repository, '.github', 'workflows', 'platforms.yml');
    const linted = spawnSync(installActionlint(), [file], { encoding: 'utf8' });
    assert.deepEqual([linted.status, linted.stdout], [0, '']);
  });

  it('has a workflow in its docs that actionlint accepts, and whose script works', async () => {
    const docs = fs.readFileSync(path.join(repository, 'docs', 'cli.md'), 'utf8');
    const [, workflow] = /```yaml\n([^]*?)```/.exec(docs)!;
    const linted = spawnSync(installActionlint(), ['-'], { input: workflow, encoding: 'utf8' });
    assert.deepEqual([linted.status, linted.stdout], [0, '']);

    const [, script] = /name: Run the brief\n[^]*?run: \|\n((?: {10}.*\n)+)/.exec(workflow)!;
    const [, brief] = /--brief (\S+)/.exec(script)!;
    fs.mkdirSync(path.dirname(m.file(brief)), { recursive: true });
    fs.writeFileSync(
      m.file(brief),
      JSON.stringify({ briefs: [{ name: 'Nightly', goal: 'Fix the total.' }] }),
    );
    m.model.script = sampleScript;
    const define = `taskwright() { '${process.execPath}' '${repository}/dist/cli.js' "$@"; }`;
    const env = { CI: 'true', RUNNER_TEMP: m.sandbox.root };
    const { status, stderr } = await m.run([], {
      program: ['bash', '-ec', `${define}\n${script}`],
      env,
    });
    assert.equal(status, 0, stderr);
    const read = (name: string) =>
      fs.readFileSync(path.join(m.sandbox.root, 'result', name), 'utf8');
    assert.match(read('report.md'), /\*\*Ready\*\*/);
    assert.match(read('changes.patch'), /^\+.*item\.quantity/m);
  });
});
