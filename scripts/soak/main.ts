// A list of tasks, left unattended on the real OpenCode through a bad night.

import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { countBy, xor } from 'lodash-es';
import { Dice } from '../../dev/dice';
import { freeze } from '../../dev/freeze';
import { repository } from '../../dev/paths.mjs';
import { runnersIn } from '../../dev/runners';
import { createSandbox, type Sandbox } from '../../dev/sandbox';
import { waitFor } from '../../dev/wait';
import { startScriptedModel } from '../../src/demo/scripted-model';
import { findMarked, storeVariable } from '../../src/engine/adapters/process-marks';
import { storeFolder } from '../../src/engine/api/client';
import { minute, second } from '../../src/engine/base/clock';
import { duration } from '../../src/engine/base/prose';
import { storeMark } from '../../src/engine/runner/store-files';
import { Night } from './night';

interface Options {
  seed: number;
  tasks: number;
  generation: 1 | 2;
}

/** The check is slow enough for a freeze to land in it, and the longer freezes outlast its limit. */
const check = 'node --test';
const settings = { checkTimeoutMinutes: '0.4', providerSilenceMinutes: '0.25' };
const freezesMs = [6, 12, 30].map((seconds) => seconds * second);

/** Returns what went wrong. */
export async function soak({ seed, tasks, generation }: Options): Promise<string[]> {
  const night: Night = new Night(seed, tasks, () => sandbox);
  const model = await startScriptedModel(night.reply, { latencyMs: 100 });
  const config = { permission: { bash: { '*': 'allow', 'touch *': 'ask' } } };
  const sandbox = await createSandbox({ modelUrl: model.url, generation, config });
  const taskwright = commandIn(sandbox);
  const began = Date.now();
  try {
    fs.writeFileSync(path.join(sandbox.env.HOME, 'thesis.txt'), 'Three years of work.');
    const before = filesOutside(sandbox);
    for (const [key, value] of Object.entries({ ...settings, sandbox: 'required' }))
      await taskwright('config', key, value);
    const list = Array.from({ length: tasks }, (_, number) => `- Fix total ${number}.`).join('\n');
    await taskwright('run', '--list', '--unattended', '--detach', '--check', check, '--', list);

    const dice = new Dice(seed + 1);
    let rows = await taskwright('list');
    while (rows.some(isAtWork) && Date.now() - began < tasks * minute + 10 * minute) {
      await sleep(dice.pick([5, 10, 20]) * second);
      if (dice.chance(0.25)) {
        night.deal('freezes');
        await sleep(dice.pick(freezesMs)).finally(freeze(runnersIn(sandbox.home)));
      }
      rows = await taskwright('list');
      console.log(duration(Date.now() - began), countBy(rows, 'state'));
    }

    const problems: string[] = [];
    for (const { id, title } of rows) {
      const number = Number(/\d+/.exec(title)?.[0]);
      const task = await taskwright('show', id);
      problems.push(...problemsOf(task, night, number).map((each) => `${title}: ${each}`));
    }
    await waitFor('the runner to end', () => runnersIn(sandbox.home).length === 0, 5 * minute);
    const mark = storeMark(storeFolder(sandbox.home, sandbox.folder));
    console.log(`${model.requests.length} requests. Faults:`, night.dealt);
    console.log('Tasks with each habit:', countBy(night.habits.flat()));
    return [
      ...problems,
      ...xor(before, filesOutside(sandbox)).map((file) => `This has changed: ${file}`),
      ...findMarked(storeVariable, [mark]).map(({ command }) => `This still runs: ${command}`),
    ];
  } finally {
    await sandbox.dispose();
    await model.close();
  }
}

function isAtWork({ state }: { state: string }) {
  return state === 'working' || state === 'checking';
}

/** Only a write outside the sandbox is a question that nobody but the user could answer. */
function problemsOf(
  { state, status, proof, asks, denials, assumptions }: any,
  night: Night,
  number: number,
) {
  const habits = night.habits[number];
  const tally = fs.existsSync(night.tallyOf(number))
    ? fs.readFileSync(night.tallyOf(number), 'utf8')
    : '';
  const endsWell = habits.includes('needs-write')
    ? state === 'needs-decision' && asks[0].options[0].id === 'allow-write'
    : state === 'ready' && proof === 'tested';
  const questions = habits.filter((habit) => habit === 'question' || habit === 'decision');
  return [
    !endsWell && `it is "${status}". ${JSON.stringify(asks)}`,
    tally.length !== 1 && `its first command ran ${tally.length} times`,
    habits.includes('prompt') !== denials.length > 0 && `it lists ${denials.length} denials`,
    assumptions.length < questions.length && `it lists ${assumptions.length} assumptions`,
  ].filter((problem) => problem !== false);
}

function commandIn({ folder, env, binary }: Sandbox) {
  const PATH = [path.dirname(binary), env.PATH].join(path.delimiter);
  const cli = path.join(repository, 'dist', 'cli.js');
  return async (name: string, ...args: string[]) => {
    const words = [cli, name, '--json', ...args];
    const run = await promisify(execFile)(process.execPath, words, {
      cwd: folder,
      env: { ...env, PATH },
    });
    return JSON.parse(run.stdout);
  };
}

/** Each file of the user's checkout and home with its hash, apart from the caches and the data of Taskwright and OpenCode. */
function filesOutside({ folder, env }: Sandbox) {
  const own = /^\.(cache|npm|local|config\/opencode)\/|^\.git\/opencode$/;
  return [folder, env.HOME].flatMap((top) =>
    fs
      .readdirSync(top, { recursive: true, encoding: 'utf8' })
      .filter((name) => !own.test(name))
      .map((name) => path.join(top, name))
      .filter((file) => fs.lstatSync(file).isFile())
      .map((file) => `${file} ${createHash('sha1').update(fs.readFileSync(file)).digest('hex')}`),
  );
}
