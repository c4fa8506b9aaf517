import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type EditorWindow, startEditor } from '../dev/editor';
import { endRunners, runnersIn } from '../dev/runners';
import { createSandbox } from '../dev/sandbox';
import { vsix } from '../dev/paths.mjs';
import { storeFolder } from '../src/engine/api/client';
import { type Figure, type Options, repeat, spread } from './figure';
import { timeClick, timesDrawn } from './page-times';
import { finishedTask, storeTasks } from './stored-tasks';

/** Lets the workbench finish what it does after a start, which competes for the same cores. */
const settle = () => sleep(4000);

export async function activation({ runs }: Options): Promise<Figure[]> {
  const times = await startUps(runs);
  return [
    {
      measure: 'Activation',
      unit: 'ms',
      value: spread(...times.map((each) => each.activation)),
      atMost: 75,
    },
    {
      measure: '  to a drawn tree of 1,000 tasks',
      unit: 'ms',
      value: spread(...times.map((each) => each.activation + each.drawing)),
    },
  ];
}

async function startUps(runs: number) {
  const sandbox = await createSandbox({ modelUrl: 'http://127.0.0.1:9/v1' });
  await storeTasks(storeFolder(sandbox.home, sandbox.folder), 1000);
  const { window, ...running } = await startEditor(sandbox);
  try {
    // The first start builds what later ones read from workspaceState.
    await window.openView();
    await window.row(/^Task/).first().waitFor({ timeout: 120_000 });
    await settle();
    await endRunners(sandbox.home);
    const times = await repeat(runs, () => startUp(window));
    assert.deepEqual(runnersIn(sandbox.home), [], 'A runner was started');
    return times;
  } finally {
    await running.stop();
    await sandbox.dispose();
  }
}

export async function editor({ runs }: Options): Promise<Figure[]> {
  const sandbox = await createSandbox({ modelUrl: 'http://127.0.0.1:9/v1' });
  const root = storeFolder(sandbox.home, sandbox.folder);
  await storeTasks(root, 1000);
  for (const steps of [20, 100, 1000])
    (await finishedTask(steps))(root, `A plan of ${steps} steps`);
  const { window, ...running } = await startEditor(sandbox);
  try {
    await window.openView();
    await window
      .row(/plan of|^Task/)
      .first()
      .waitFor({ timeout: 120_000 });
    await settle();
    const overviews = async (steps: number) => {
      const inNewTab = async () => {
        await window.command('View: Close All Editors');
        return overview(window, steps);
      };
      await inNewTab();
      return repeat(runs, inNewTab);
    };
    const [hundred, thousand] = [await overviews(100), await overviews(1000)];
    await window.command('View: Close All Editors');
    const reused = await repeat(runs, async () => {
      await overview(window, 20);
      return overview(window, 100);
    });
    const ms = <T>(
      measure: string,
      results: T[],
      pick: (result: T) => number,
      atMost?: number,
    ) => ({
      measure,
      unit: 'ms',
      value: spread(...results.map(pick)),
      atMost,
    });
    return [
      ms('Overview of 100 steps', hundred, (each) => each.drawing, 200),
      ms('  from the click, with a new webview', hundred, (each) => each.total),
      {
        ...ms("  from the click, with another task's open", reused, (each) => each.total, 0.25),
        against: spread(...hundred.map((each) => each.total)),
      },
      ms('Overview of 1,000 steps', thousand, (each) => each.drawing, 1000),
      ms('  from the click, with a new webview', thousand, (each) => each.total),
      ms('  selecting another step', thousand, (each) => each.selecting),
      {
        measure: 'The .vsix',
        unit: 'MB',
        value: spread(fs.statSync(vsix).size / 1e6),
        atMost: 4,
      },
    ];
  } finally {
    await running.stop();
    await sandbox.dispose();
  }
}

/** VS Code's own figure for the activation, and the time from showing the view to its rows' frame. */
async function startUp(window: EditorWindow) {
  await window.openView('Explorer');
  await window.reload();
  await settle();
  await window.command('Developer: Show Running Extensions');
  const entry = window.page.locator('.runtime-extensions-editor .monaco-list-row', {
    hasText: 'Taskwright',
  });
  const activation = Number(
    /(\d+)ms/.exec(await entry.locator('.activation-time').innerText())?.[1],
  );
  await window.command('View: Close All Editors');
  await sleep(500);
  const drawing = await window.page.locator('body').evaluate(timeClick, {
    target: '.activitybar .action-label[aria-label^="Taskwright"]',
    result: '.part.sidebar .monaco-list-row[aria-label*="Ready"]',
  });
  return { activation, drawing };
}

async function overview(window: EditorWindow, steps: number) {
  await window.command('Taskwright: Go to Task…');
  await window.quickInput().fill(`A plan of ${steps} steps`);
  await window.quickPickItem(new RegExp(`A plan of ${steps} steps`)).waitFor();
  await sleep(500);
  const clicked = Date.now();
  await window.page.keyboard.press('Enter');
  // Looking for an element would take time from the page that is being measured.
  await sleep(3000);
  const main = window.webview().locator('main');
  assert.equal(await main.locator('button.step').count(), steps);
  const { asked, drawn } = await timesDrawn(main);
  const selecting = await main.evaluate(timeClick, {
    target: 'button.step:last-of-type',
    result: 'button.step:last-of-type[aria-pressed="true"]',
  });
  return { drawing: drawn - asked, total: drawn - clicked, selecting };
}
