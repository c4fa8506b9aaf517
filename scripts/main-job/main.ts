// Takes the sample's bug to Ready with the `taskwright` and `opencode` on PATH, and fails unless every part
// of that worked. It uses nothing that one system lacks, since the platforms workflow runs it on each.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { sampleScript } from '../../dev/model/sample-script';
import { createSandbox, git, type Sandbox } from '../../dev/sandbox';
import { startScriptedModel } from '../../src/demo/scripted-model';
import { runProgram } from '../../src/engine/adapters/programs';
import { storeFolder } from '../../src/engine/api/client';

export async function mainJob() {
  const model = await startScriptedModel(sampleScript);
  const sandbox = await createSandbox({ modelUrl: model.url });
  // The workflow's steps run in Git Bash, but most users of Windows get PowerShell.
  if (process.platform === 'win32') delete sandbox.env.SHELL;
  try {
    await fixTheCart(sandbox);
  } catch (error) {
    const log = path.join(storeFolder(sandbox.home, sandbox.folder), 'runner.log');
    if (fs.existsSync(log)) console.error(fs.readFileSync(log, 'utf8'));
    throw error;
  } finally {
    await sandbox.dispose();
    await model.close();
  }
}

async function fixTheCart(sandbox: Sandbox) {
  const { folder: cwd, env } = sandbox;
  const run = (program: string, ...args: string[]) =>
    runProgram(program, args, { cwd, env, timeoutMs: 600_000 });
  const testsPass = async () => (await run(process.execPath, '--test')).status === 0;
  const head = git(sandbox, 'rev-parse', 'HEAD');
  fs.writeFileSync(path.join(cwd, 'notes.txt'), "The user's own work.\n");
  assert.equal(await testsPass(), false, "The sample's tests must fail at first.");

  const ran = await run('taskwright', 'run', 'Fix the cart total', '--check', 'npm test', '--json');
  assert.equal(ran.status, 0, `${ran.stderr}\n${ran.stdout.toString()}`);
  const { state, proof, workIn, directory, unapplied, report } = JSON.parse(ran.stdout.toString());
  console.log(report);

  assert.deepEqual(
    { state, proof, workIn, unapplied },
    { state: 'ready', proof: 'tested', workIn: 'worktree', unapplied: false },
  );
  assert.notEqual(directory, cwd);
  assert.equal(git(sandbox, 'status', '--short'), ' M src/cart.js\n?? notes.txt\n');
  assert.equal(git(sandbox, 'rev-parse', 'HEAD'), head);
  assert.equal(await testsPass(), true, "The sample's tests must pass in the folder.");
}
