import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEditor } from '../dev/editor';
import { finish } from '../dev/model/moves';
import { createSandbox } from '../dev/sandbox';
import { startScriptedModel } from '../src/demo/scripted-model';
import { type Figure, type Options, repeat, spread } from './figure';
import { timeClick, timesDrawn } from './page-times';

const [replies, callsEach] = [50, 40];

/** A real conversation of 2,000 tool calls, each of which reads a file. */
export async function transcript({ runs, generation }: Options): Promise<Figure[]> {
  const reads = Array.from({ length: callsEach }, (_, index) => ({
    tool: 'read',
    args: { filePath: 'src/cart.js', limit: index + 1 },
  }));
  const model = await startScriptedModel((request) =>
    request.replies < replies ? reads : finish(),
  );
  const config = { provider: { scripted: { models: { m1: { limit: { context: 10_000_000 } } } } } };
  const sandbox = await createSandbox({ modelUrl: model.url, generation, config });
  const editor = await startEditor(sandbox, { settings: { 'taskwright.budget.cost': 0 } });
  const { window } = editor;
  try {
    await window.openView();
    await window.command('Taskwright: Quick Task…');
    await window.page.getByPlaceholder('What should the task do?').fill('Read on');
    await window.quickInput().press('Enter');
    await window.row('Read on').filter({ hasText: 'Ready' }).waitFor({ timeout: 900_000 });
    const results = await repeat(runs, async () => {
      await window.contextMenu('Read on', 'Open Conversation');
      await sleep(6000);
      const main = window.webview().locator('main');
      assert.ok((await main.locator('.folded').count()) > replies * callsEach);
      const { asked, drawn } = await timesDrawn(main);
      const opening = await main.evaluate(timeClick, {
        target: '.folded:nth-child(3) [aria-expanded]',
        result: '.folded-body',
      });
      await window.command('View: Close All Editors');
      return { drawing: drawn - asked, opening };
    });
    return [
      {
        measure: 'Transcript of 2,000 calls',
        unit: 'ms',
        value: spread(...results.map((each) => each.drawing)),
      },
      {
        measure: '  opening one of them',
        unit: 'ms',
        value: spread(...results.map((each) => each.opening)),
      },
    ];
  } finally {
    await editor.stop();
    await model.close();
    await sandbox.dispose();
  }
}
