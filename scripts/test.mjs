import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { installDependencies } from '../dev/install/dependencies.mjs';
import { installOpenCode } from '../dev/install/opencode.mjs';
import { repository } from '../dev/paths.mjs';
import { runScript } from './run-script.mjs';

// A suite's folder runs in a process of its own, and a folder that is `apart` in one for each file.
// The longest come first, so that the short ones keep every core busy at the end.
const folders = [
  { suite: 'opencode', folder: 'test/opencode', timeoutMs: 120_000 },
  { suite: 'editor', folder: 'test/editor/shared', timeoutMs: 240_000 },
  { suite: 'opencode', folder: 'test/opencode/shared', timeoutMs: 120_000 },
  { suite: 'runner', folder: 'test/runner', timeoutMs: 180_000 },
  { suite: 'editor', folder: 'test/editor', apart: true, timeoutMs: 240_000 },
  ...fs.readdirSync(path.join(repository, 'test/integration')).map((topic) => ({
    suite: 'integration',
    folder: `test/integration/${topic}`,
    timeoutMs: 60_000,
  })),
  { suite: 'simulation', folder: 'test/simulation', timeoutMs: 1_200_000 },
  { suite: 'unit', folder: 'test/unit', recursive: true, timeoutMs: 20_000 },
  { suite: 'host', folder: 'test/editor/host', timeoutMs: 120_000 },
];
const suites = [...new Set(folders.map(({ suite }) => suite))];
const allJobs = folders.flatMap(({ suite, folder, timeoutMs, recursive, apart }) => {
  const files = testFiles(folder, recursive);
  return apart
    ? files.map((file) => ({
        suite,
        name: `${folder}/${path.basename(file)}`,
        timeoutMs,
        files: [file],
      }))
    : [{ suite, name: folder, timeoutMs, files }];
});

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    grep: { type: 'string', short: 'g' },
    desktop: { type: 'boolean' },
    thorough: { type: 'boolean' },
    screenshots: { type: 'boolean' },
    watch: { type: 'boolean' },
  },
});
if (options.thorough) process.env.TASKWRIGHT_THOROUGH = '1';
if (options.screenshots) process.env.TASKWRIGHT_SCREENSHOTS = '1';
const everything = options.desktop ? ['host'] : suites;
const chosenFiles = new Set(
  (positionals.length > 0 ? positionals : everything).flatMap(filesNamed),
);
const jobs = allJobs
  .map((job) => ({ ...job, files: job.files.filter((file) => chosenFiles.has(file)) }))
  .filter(({ files }) => files.length > 0);

if (options.watch) {
  installDependencies();
  await (
    await import('./watch.mjs')
  ).rerunOnChange(process.argv.slice(1).filter((word) => word !== '--watch'));
}

await prepare();
// Every sandbox has a home of its own. This one catches whatever would fall back on the user's.
const strayHome = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-stray-'));
process.env.TASKWRIGHT_HOME = strayHome;
/** @type {{ passed: number, failures: string[], signal?: string }} */
const total = { passed: 0, failures: [] };
const waiting = [...jobs];
// There is one more worker than there are cores, because a test spends part of its time waiting.
await Promise.all(Array.from({ length: os.availableParallelism() + 1 }, runWaitingJobs));
if (fs.readdirSync(strayHome).length === 0) fs.rmdirSync(strayHome);
else total.failures.push(`A test used the real TASKWRIGHT_HOME. See ${strayHome}.`);
if (total.signal) process.exit(128 + Number(os.constants.signals[total.signal]));
if (ranNothing(total)) total.failures.push('No test ran.');
// Repeated last, because a CI log is often cut down to its end.
for (const failure of total.failures) console.log(`Failed: ${failure}\n`);
console.log(`${total.passed} passed, ${total.failures.length} failed`);
process.exitCode = total.failures.length > 0 ? 1 : 0;

/** The test files that an argument stands for: a suite's name, a file or a folder. */
function filesNamed(argument) {
  if (suites.includes(argument))
    return allJobs.filter(({ suite }) => suite === argument).flatMap(({ files }) => files);
  // npm runs a script in the repository's root, and INIT_CWD is where the user typed the path.
  const target = path.resolve(process.env.INIT_CWD ?? '.', argument);
  const files = allJobs
    .flatMap((job) => job.files)
    .filter((file) => file === target || file.startsWith(target + path.sep));
  if (files.length > 0) return files;
  console.error(
    `"${argument}" names no tests. Give a test file, a folder of them, or one of these suites: ${suites.join(', ')}.`,
  );
  process.exit(2);
}

/** Installs and builds only what the chosen suites need. */
async function prepare() {
  installDependencies();
  const needs = (...names) => jobs.some(({ suite }) => names.includes(suite));
  if (needs('integration', 'opencode', 'runner', 'host', 'editor'))
    (await import('../dev/install/bubblewrap.mjs')).installBubblewrap();
  if (needs('integration', 'runner', 'editor')) {
    const { installGh, installGlab } = await import('../dev/install/conda.mjs');
    installGh();
    installGlab();
  }
  if (
    needs('opencode') ||
    chosenFiles.has(path.join(repository, 'test/unit/adapters/shell/windows.test.ts'))
  )
    (await import('../dev/install/conda.mjs')).installPowerShell();
  if (needs('integration')) {
    const { fillGoCache, installTestRunners } = await import('../dev/install/runners.mjs');
    installTestRunners();
    fillGoCache();
  }
  if (!needs('opencode', 'runner', 'host', 'editor')) return;
  installOpenCode(1);
  installOpenCode(2);
  (await import('../dev/install/ripgrep.mjs')).installRipgrep();
  if (needs('opencode')) await (await import('../dev/install/browser.mjs')).installBrowser();
  if (needs('runner')) {
    const { installActionlint, installShell } = await import('../dev/install/conda.mjs');
    installActionlint();
    (await import('../dev/install/npm.mjs')).installNewestNpm();
    installShell('zsh');
    installShell('fish');
  }
  if (needs('editor') || (needs('host') && !options.desktop)) {
    (await import('../dev/install/code-server.mjs')).installCodeServer();
    await (await import('../dev/install/browser.mjs')).installBrowser();
  }
  if (needs('editor')) runScript('package.mjs');
  else if (needs('host')) runScript('build.mjs');
  else runScript('build.mjs', '--runtime');
}

/** A lone job prints as it goes. Each of several prints when it ends, so that reports do not mix. */
async function runWaitingJobs() {
  while (waiting.length > 0 && !total.signal) {
    const job = waiting.shift();
    const began = Date.now();
    const { passed, failures, output, signal } = await runJob(
      job,
      jobs.length > 1 ? 'pipe' : 'inherit',
    );
    const seconds = Math.round((Date.now() - began) / 1000);
    if (output) process.stdout.write(`\n── ${job.name}, ${seconds} s ──\n${output}`);
    total.passed += passed;
    total.failures.push(...failures);
    total.signal ??= signal;
  }
}

async function runJob({ suite, name, files, timeoutMs }, stdio) {
  const empty = { passed: 0, failures: options.grep ? [] : [`${name} has no tests.`] };
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-results-'));
  const resultFile = path.join(scratch, 'result.json');
  const { code, ...rest } = await runProcess(stdio, {
    files,
    timeoutMs,
    grep: options.grep,
    resultFile,
    reportFile: path.join(scratch, 'report.txt'),
    launcher: suite !== 'host' ? 'node' : options.desktop ? 'desktop' : 'code-server',
  });
  const results = fs.existsSync(resultFile) && JSON.parse(fs.readFileSync(resultFile, 'utf8'));
  fs.rmSync(scratch, { recursive: true });
  if (!results || code !== 0)
    return { ...rest, passed: 0, failures: [`${name} did not run to its end.`] };
  return { ...rest, ...(ranNothing(results) ? empty : results) };
}

function testFiles(folder, recursive = false) {
  const root = path.join(repository, folder);
  return fs
    .readdirSync(root, { recursive, encoding: 'utf8' })
    .filter((file) => file.endsWith('.test.ts'))
    .sort()
    .map((file) => path.join(root, file));
}

/** Gives a job a process of its own. On Ctrl+C, waits for it to end what it started. */
async function runProcess(stdio, run) {
  const args = ['--enable-source-maps', '--require', './dev/typescript.mjs'];
  const child = spawn(process.execPath, [...args, 'dev/suites/main.ts'], {
    cwd: repository,
    env: { ...process.env, TASKWRIGHT_SUITE: JSON.stringify(run) },
    stdio,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream?.setEncoding('utf8').on('data', (text) => (output += text));
  let signal;
  const forward = (received) => child.kill((signal = received));
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  for (const name of signals) process.on(name, forward);
  const [code] = await once(child, 'close');
  for (const name of signals) process.off(name, forward);
  return { code, signal, output };
}

function ranNothing({ passed, failures }) {
  return passed + failures.length === 0;
}
