import { type EditorOptions, startEditor, waitFor } from './editor';
import { createSandbox, type Sandbox, type SandboxOptions } from './sandbox';
import { type Script, startScriptedModel } from './scripted-model';

export type Flow = Awaited<ReturnType<typeof startFlow>>;

/** The installed .vsix in a real editor, with the real OpenCode and a scripted model. */
export async function startFlow(
  script: Script,
  options: EditorOptions &
    Omit<SandboxOptions, 'modelUrl'> & { prepare?(sandbox: Sandbox): EditorOptions } = {},
) {
  const model = await startScriptedModel(script);
  const sandbox = await createSandbox({ ...options, modelUrl: model.url });
  const editor = await startEditor(sandbox, { ...options, ...options.prepare?.(sandbox) });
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
    textbox: (name: string) => page.getByRole('textbox', { name, exact: true }),
    rowSays: (label: string | RegExp, text: string | RegExp) =>
      window.row(label).filter({ hasText: text }).waitFor({ timeout: 60_000 }),

    async choose(name: string, option: string) {
      const dropdown = page.getByRole('combobox', { name, exact: true });
      await dropdown.click();
      await dropdown.getByRole('option', { name: option, exact: true }).click();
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

    async dispose() {
      await editor.stop();
      await model.close();
      await sandbox.dispose();
    },
  };
}
