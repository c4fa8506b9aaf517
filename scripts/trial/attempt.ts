import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cleanUpOnInterrupt } from '../../dev/interrupt';
import { sample } from '../../dev/sandbox';
import { testSettings } from '../../dev/settings';
import { commitCopy } from '../../src/demo/scratch';
import { projectApi } from '../../src/engine/api/server/project-api';
import { isUnderway } from '../../src/engine/model/queries';
import type { RuntimeHost } from '../../src/engine/model/runtime';
import { LocalProject } from '../../src/engine/runner/local-project';
import { repository } from '../../dev/paths.mjs';
import type { Case } from './cases';
import { startContestants } from './contestants';

export const budget = { cost: 3, requests: 200, minutes: 20 };

/** One task on a fresh copy of the sample, until it is Ready or needs the user. */
export async function attempt(model: string, { draft, files = {}, findings }: Case) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-trial-')));
  const folder = path.join(root, 'shopping-cart');
  const source = path.join(root, 'source');
  fs.cpSync(sample, source, { recursive: true });
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(source, name), text);
  await commitCopy(source, folder, process.env);
  const contestants = draft.profiles && (await startContestants(model));
  const local = new LocalProject({
    folder,
    home: root,
    dist: path.join(repository, 'dist'),
    env: contestants?.env ?? process.env,
    settings: {
      ...testSettings(),
      binarySetting: () => '',
      sandbox: () => ({ mode: 'auto', allowWrite: [] }),
    },
    log: { info: () => {}, warn: () => {}, error: () => {} },
    report: console.error,
  });
  const refusals = collectRefusals(local);
  const { actions, tasks } = local.project;
  const dispose = cleanUpOnInterrupt(async () => {
    for (const { id } of tasks.live().filter(isUnderway))
      await projectApi(local).act({ kind: 'stop', task: id });
    await local.close();
    await contestants?.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });
  try {
    local.project.start();
    const { id } = actions.create({
      ...draft,
      budget,
      profiles: { coordinator: { model }, worker: { model }, ...draft.profiles },
    });
    await actions.start(id);
    const began = Date.now();
    const goesOn = ({ state, asks } = tasks.summary(id)!) =>
      ['working', 'checking'].includes(state) && !asks;
    while (goesOn()) await sleep(100);
    const [ms, task] = [Date.now() - began, tasks.get(id)];
    return { task, found: findings(task, folder), refusals, ms };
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
