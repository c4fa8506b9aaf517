import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cleanUpOnInterrupt } from '../../dev/interrupt';
import { copySample, sample } from '../../dev/sandbox';
import { testSettings } from '../../dev/settings';
import { isUnderway } from '../../src/engine/model/queries';
import type { RuntimeHost } from '../../src/engine/model/runtime';
import { LocalProject } from '../../src/engine/runner/local-project';
import { repository } from '../paths.mjs';

export const budget = { cost: 3, requests: 200, minutes: 20 };
const goal = 'The cart total is too low when somebody orders several of one product. Fix it.';

/** One task on a fresh copy of the sample, until it is Ready or needs the user. */
export async function attempt(model: string, playbook: string) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-trial-')));
  const folder = path.join(root, 'shopping-cart');
  await copySample(folder, process.env);
  const local = new LocalProject({
    folder,
    home: root,
    dist: path.join(repository, 'dist'),
    env: process.env,
    settings: { ...testSettings(), binarySetting: () => '' },
    log: { info: () => {}, warn: () => {}, error: () => {} },
    report: console.error,
  });
  const refusals = collectRefusals(local);
  const { actions, tasks } = local.project;
  const dispose = cleanUpOnInterrupt(async () => {
    for (const { id } of tasks.live().filter(isUnderway)) await actions.stop(id);
    await local.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });
  try {
    local.project.start();
    const { id } = actions.create({
      goal,
      playbook,
      budget,
      profiles: { coordinator: { model }, worker: { model } },
    });
    await actions.start(id);
    const began = Date.now();
    const goesOn = ({ state, asks } = tasks.summary(id)!) =>
      ['working', 'checking'].includes(state) && !asks;
    while (goesOn()) await sleep(100);
    const [ms, task] = [Date.now() - began, tasks.get(id)];
    // The model may have weakened the tests.
    fs.cpSync(path.join(sample, 'test'), path.join(folder, 'test'), { recursive: true });
    const fixed =
      spawnSync(process.execPath, ['--test'], { cwd: folder, timeout: 60_000 }).status === 0;
    return { task, fixed, refusals, ms };
  } finally {
    await dispose();
  }
}

/** A refused call changes nothing, so the task's record does not have it. */
function collectRefusals({ openCode }: LocalProject) {
  const refusals: string[] = [];
  const serve = openCode.serve.bind(openCode);
  openCode.serve = (host: RuntimeHost) => {
    const callTool = host.callTool.bind(host);
    host.callTool = async (call) => {
      const reply = await callTool(call);
      if (!reply.ok) refusals.push(`${call.tool}: ${reply.text}`);
      return reply;
    };
    serve(host);
  };
  return refusals;
}
