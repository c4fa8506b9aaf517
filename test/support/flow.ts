import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import {
  accessibilityViolations,
  type EditorOptions,
  startEditor,
  waitFor,
} from '../../dev/editor';
import { type Script, startScriptedModel } from '../../src/demo/scripted-model';
import { createSandbox, resetSample, type Sandbox, type SandboxOptions } from '../../dev/sandbox';

export type Flow = Awaited<ReturnType<typeof startFlow>>;

/** The installed .vsix in a real editor, with the real OpenCode and a scripted model. */
export async function startFlow(
  script: Script,
  options: EditorOptions &
    Omit<SandboxOptions, 'modelUrl'> & {
      prepare?(sandbox: Sandbox): EditorOptions | Promise<EditorOptions>;
    } = {},
) {
  const model = await startScriptedModel(script);
  const sandbox = await createSandbox({ ...options, modelUrl: model.url });
  const editor = await startEditor(sandbox, { ...options, ...(await options.prepare?.(sandbox)) });
  const { window } = editor;
  await window.openView();
  const page = window.webview();
  return {
    model,
    sandbox,
    editor,
    window,
    /** The visible page, whichever that is. */
    page,
    button: (name: string | RegExp) => page.getByRole('button', { name, exact: true }),
    /** Presses the page's main button, or chooses from its menu. */
    async act(name: string) {
      const [main, item] = [this.button(name), page.getByRole('menuitem', { name, exact: true })];
      await waitFor(`the action "${name}"`, async () => {
        if (await main.isVisible()) return main.click().then(() => true);
        if (await item.isVisible()) return item.click().then(() => true);
        if (!(await page.getByRole('menu').isVisible())) await this.button('More Actions').click();
        return false;
      });
    },
    textbox: (name: string) => page.getByRole('textbox', { name, exact: true }),
    rowSays: (label: string | RegExp, text: string | RegExp) =>
      window.row(label).filter({ hasText: text }).waitFor({ timeout: 60_000 }),

    async choose(name: string, option: string) {
      const dropdown = page.getByRole('combobox', { name, exact: true });
      await dropdown.click();
      await dropdown.getByRole('option', { name: option, exact: true }).click();
    },

    modelField(name: string) {
      return this.button(new RegExp(`^${name}:`));
    },

    async pickModel(field: string, model: string) {
      await this.modelField(field).click();
      await window.pick(model);
    },

    async openForm(goal: string) {
      await window.command('Taskwright: Create Task');
      await this.textbox('What should the task do?').fill(goal);
    },

    /** Returns once the model has been asked, since OpenCode's first start is the slow part. */
    async startTask(title: string) {
      await this.openForm(title);
      await this.button('Create').click();
      await window.inlineAction(title, 'Start');
      await waitFor(
        `"${title}" to reach the model`,
        () => model.requests.some(({ prompts }) => prompts[0]?.includes(`<goal>\n${title}\n`)),
        120_000,
      );
    },

    /** Stops the task whose overview is showing. */
    async stopTask(title: string) {
      await this.act('Stop');
      await window.answerModal('Stop');
      await this.rowSays(title, 'Stopped');
    },

    /** Photographs and checks the page in all four themes, and then at 400 px. */
    async inspect(name: string) {
      for (const theme of ['dark', 'high-contrast', 'high-contrast-light', 'light'] as const) {
        await window.setTheme(theme);
        await window.screenshot(`${name}-${theme}`);
        assert.deepEqual(await accessibilityViolations(page), [], `${name}, ${theme}`);
      }
      await window.withEditorWidth(400, async () => {
        await window.screenshot(`${name}-narrow`);
        const width = await page.locator('html').evaluate(({ scrollWidth }) => scrollWidth);
        assert.ok(width <= 400, `${name} is ${width} px wide`);
      });
    },

    async dispose() {
      await editor.stop();
      await model.close();
      await sandbox.dispose();
    },
  };
}

/** As the browser hands a file over, which a test cannot put on the system's clipboard. */
export const give = (
  field: Locator,
  kind: 'paste' | 'drop',
  name: string,
  bytes: string | number,
) =>
  field.evaluate(
    (target, [kind, name, bytes]) => {
      const data = new DataTransfer();
      const content =
        typeof bytes === 'number'
          ? new Uint8Array(bytes)
          : Uint8Array.from(atob(bytes), (each) => each.charCodeAt(0));
      data.items.add(new File([content], name));
      const init = {
        clipboardData: data,
        dataTransfer: data,
        bubbles: true,
        composed: true,
        cancelable: true,
      };
      target.dispatchEvent(
        kind === 'paste' ? new ClipboardEvent(kind, init) : new DragEvent(kind, init),
      );
    },
    [kind, name, bytes] as const,
  );

/** Runs a flow of its own for the tests of one `describe`. */
export function useFlow(...args: Parameters<typeof startFlow>) {
  const flow = photographed();
  before(async () => Object.assign(flow, await startFlow(...args)));
  after(() => flow.dispose?.());
  return flow;
}

const configs = {
  1: {
    subagent_depth: 3,
    permission: { bash: { 'touch *': 'ask' } },
    agent: { general: { permission: { question: 'allow', task: 'allow' } } },
  },
  2: {},
};
const shared = new Map<1 | 2, Flow>();
after(async () => {
  for (const flow of shared.values()) await flow.dispose();
});

/** An editor is slow to start. A `describe` finds this one with no tabs, but with earlier tasks. */
export function useSharedFlow(generation: 1 | 2, script: Script = () => 'No script is set.') {
  const flow = photographed();
  before(async () => {
    const options = { generation, config: configs[generation] };
    shared.set(generation, shared.get(generation) ?? (await startFlow(script, options)));
    Object.assign(flow, shared.get(generation));
    flow.model.script = script;
    flow.model.requests.length = 0;
  });
  after(async () => {
    await flow.window.command('View: Close All Editors');
    await flow.window.clearNotifications();
    resetSample(flow.sandbox);
  });
  return flow;
}

/** Keeps a picture of each window when a test fails, and closes what would block the next test. */
function photographed() {
  const flow = {} as Flow;
  afterEach(async function () {
    if (this.currentTest?.state !== 'failed') return;
    const title = this.currentTest.title.replace(/\W+/g, ' ');
    for (const [index, window] of flow.editor.windows.entries()) {
      if (window.page.isClosed()) continue;
      await window.savePicture(`failed ${title} ${index + 1}`);
      await window.page.keyboard.press('Escape');
    }
  });
  return flow;
}
