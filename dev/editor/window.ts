import path from 'node:path';
import axe from 'axe-core';
import { errors, type FrameLocator, type Locator, type Page } from 'playwright-core';
import { tools } from '../paths.mjs';
import { waitFor } from '../wait';
import { extensionId, type Profile } from './profile';

/** A string matches a whole label. */
type Label = string | RegExp;

const themes = {
  light: { name: 'Default Light Modern', className: 'vs' },
  dark: { name: 'Default Dark Modern', className: 'vs-dark' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
  'high-contrast-light': { name: 'Default High Contrast Light', className: 'hc-light' },
};

const enterKey = 13;

export type Theme = keyof typeof themes;

/** One VS Code window, driven as a user would. Methods that return a locator do not wait. */
export class EditorWindow {
  constructor(
    readonly page: Page,
    private readonly profile: Profile,
  ) {}

  async ready() {
    await this.page.waitForFunction(
      "performance.getEntriesByName('code/didStartWorkbench').length > 0",
      undefined,
      { timeout: 90_000 },
    );
    // Without a GPU, one spinning icon keeps a core busy.
    await this.page.addStyleTag({ content: '*, ::before { animation: none !important }' });
  }

  /** Runs a command by its label in the palette, such as "Taskwright: Create Task". */
  async command(label: string) {
    // The palette lists what exists as it opens, and the extension may still be loading.
    // It also closes when a page that has just loaded takes the focus.
    await retry(`the command "${label}"`, async () => {
      try {
        await this.focusTitleBar();
        await this.page.locator('.command-center-center').click({ timeout: 3_000 });
        // If the pointer stayed there, the button's tooltip would later cover the tabs.
        await this.page.mouse.move(0, 0);
        await this.quickInput().fill(`>${label}`, { timeout: 3_000 });
        // Enter could run a "similar command" instead.
        const item = this.quickPickItem(label).first();
        await item.waitFor({ timeout: 3_000 });
        await dispatchNow(item, 'click', label);
      } catch (error) {
        // A palette that has opened too late covers the button that the next attempt needs.
        if (await this.quickInput().isVisible()) await this.page.keyboard.press('Escape');
        throw error;
      }
    });
  }

  /**
   * A list that closes returns the focus to where it was. VS Code focuses a webview in two steps,
   * 50 ms apart, and the second step closes a list that opens at that moment. The title bar takes
   * the focus in one step.
   */
  private async focusTitleBar() {
    await this.page.locator('.part.titlebar').evaluate((bar) => {
      bar.tabIndex = -1;
      bar.focus();
    });
  }

  /** The box stays in the page while it is closed, and a key press would not wait for it to open. */
  quickInput() {
    return this.page.locator('.quick-input-box input:visible');
  }

  quickPickItem(label: Label) {
    return this.labelled('.quick-input-list .monaco-list-row:visible', label);
  }

  async pick(label: Label) {
    await this.quickPickItem(label).first().click();
  }

  /** Shows a container of the activity bar. Clicking one that is showing would hide it. */
  async openView(title = 'Taskwright') {
    const icon = this.page.locator(`.action-label[aria-label^="${title}"]`);
    const item = this.page.locator('.activitybar .action-item').filter({ has: icon });
    if (!(await item.getAttribute('class'))?.includes('checked')) await item.click();
  }

  sidebar() {
    return this.page.locator('.part.sidebar');
  }

  row(label: Label) {
    // Needs you repeats a task's title above its questions, and a long title is cut to fit.
    const rows = '.part.sidebar .monaco-list-row:not([aria-label^="Needs you: "])';
    const labelled = this.labelled(rows, label);
    if (typeof label !== 'string') return labelled;
    return labelled.or(this.page.locator(`${rows}[aria-label^=${JSON.stringify(`${label}, `)}]`));
  }

  /** The side bar's rows from top to bottom. Those scrolled out of sight are not in the page. */
  async rows() {
    return this.sidebar()
      .locator('.monaco-list-row:visible')
      .evaluateAll((rows) =>
        rows
          .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .map((row) => ({
            label: row.querySelector('.label-name')?.textContent ?? '',
            description: row.querySelector('.label-description')?.textContent ?? '',
            level: Number(row.getAttribute('aria-level')),
            expanded: row.getAttribute('aria-expanded') === 'true',
            selected: row.getAttribute('aria-selected') === 'true',
          })),
      );
  }

  async expand(label: Label) {
    const row = this.row(label);
    // A live row may have no children yet, or be redrawn under the click.
    await retry(`"${label}" to expand`, async () => {
      if ((await row.getAttribute('aria-expanded')) === 'false')
        await row.locator('.monaco-tl-twistie').click({ timeout: 3_000 });
      // A redraw collapses a row again if its children have not arrived yet.
      const index = Number(await row.getAttribute('data-index'));
      const level = Number(await row.getAttribute('aria-level'));
      await row
        .locator('..')
        .locator(`[data-index="${index + 1}"][aria-level="${level + 1}"]`)
        .waitFor({ timeout: 3_000 });
    });
  }

  /** Chooses from the context menu of a tree row, or of any element. */
  async contextMenu(target: Label | Locator, item: Label) {
    const element =
      typeof target === 'string' || target instanceof RegExp ? this.row(target) : target;
    await this.chooseFromMenu(element, item);
  }

  async inlineAction(label: Label, action: string) {
    const row = this.row(label);
    const button = row.getByRole('button', { name: action, exact: true });
    // A live row can move from under the pointer, which hides its actions.
    await retry(`the action "${action}" of "${label}"`, async () => {
      // The tooltip of the row that was last under the pointer may cover this one.
      await this.page.mouse.move(0, 0);
      await row.hover({ timeout: 3_000 });
      await button.hover({ timeout: 3_000 });
    });
    await this.focusTitleBar();
    // The row may be redrawn or moved between a press and its release, which loses the click.
    await row.locator(`.action-label[aria-label="${action}"]`).dispatchEvent('click');
  }

  private async chooseFromMenu(element: Locator, item: Label) {
    const entry = this.page
      .getByRole('menuitem')
      .filter({ has: this.page.locator('.action-label', { hasText: whole(item) }) });
    // A live row can be redrawn under the click, and then no menu opens.
    await retry(`the menu item "${item}"`, async () => {
      await element.click({ button: 'right', timeout: 5_000 });
      try {
        await entry.hover({ timeout: 5_000 });
        // A page that takes the focus closes the menu, and a click under way would be lost unnoticed.
        await dispatchNow(entry, 'enter');
      } catch (error) {
        await this.page.keyboard.press('Escape');
        throw error;
      }
    });
  }

  /** Opens the comment box from the gutter beside a line of an editor. */
  async startComment(line: Locator) {
    const glyph = this.page.locator('.comment-range-glyph.line-hover').last();
    // The glyph follows the pointer only once the editor has been told which lines take comments.
    const { x, y, width, height } = await retry('the comment glyph', async () => {
      await this.page.mouse.move(0, 0);
      await line.hover({ position: { x: 20, y: 5 }, timeout: 3_000 });
      return glyph.boundingBox({ timeout: 2_000 });
    });
    // The click is not retried, since each one opens a box, however late. It goes to the glyph's
    // place, which takes it also if the editor has redrawn the gutter since.
    await this.page.mouse.click(x + width / 2, y + height / 2);
    await this.page.locator('.comment-form').waitFor();
  }

  modal() {
    return this.page.locator('.monaco-dialog-box');
  }

  /** Presses a button of the modal dialog, and returns what the dialog said. */
  async answerModal(button: Label) {
    const message = await this.modal().locator('.dialog-message-container').innerText();
    await this.modal().getByRole('button', { name: button, exact: true }).click();
    return message;
  }

  /** The toast that contains this text. */
  notification(text: string | RegExp) {
    return this.page.locator('.notifications-toasts .notification-list-item', { hasText: text });
  }

  /** Clear All passes over one that shows progress, and later news would join that. */
  async clearNotifications() {
    await this.command('Notifications: Clear All Notifications');
    await this.notification('')
      .getByRole('button', { name: 'Dismiss', exact: true })
      .evaluateAll((buttons) => buttons.forEach((button) => (button as HTMLElement).click()));
  }

  /** Until that is in front, an overview with the same question may be. */
  async answerPage() {
    await this.tab(/^Answer: /)
      .and(this.page.locator('.active'))
      .waitFor();
  }

  tab(label: Label) {
    return this.labelled('.tabs-container .tab', label);
  }

  /** The lines on screen in the active text editor. */
  textEditor() {
    return this.page.locator('.editor-group-container.active .editor-instance .view-lines');
  }

  /** The page inside the extension's visible webview. */
  webview(owner = extensionId) {
    return this.page
      .locator(`iframe.webview.ready[src*="extensionId=${owner}"]:visible`)
      .contentFrame()
      .locator('#active-frame')
      .contentFrame();
  }

  markdownPreview() {
    return this.webview('vscode.markdown-language-features');
  }

  /** Reloads as a user does, which saves the window's state first. `page.reload()` does not. */
  async reload() {
    await Promise.all([
      this.page.waitForEvent('load', { timeout: 90_000 }),
      this.command('Developer: Reload Window'),
    ]);
    await this.ready();
  }

  async setTheme(theme: Theme) {
    const { name, className } = themes[theme];
    this.profile.updateSettings({ 'workbench.colorTheme': name });
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  /** Has all that the extension says arrive this much later. */
  async withLag(lagMs: number, work: () => Promise<void>) {
    const before = await this.page.evaluate<number>('window.lagMs');
    await this.page.evaluate(`window.lagMs = ${lagMs}`);
    await work().finally(() => this.page.evaluate(`window.lagMs = ${before}`));
  }

  /** Narrows the window until the visible page is this wide. */
  async withEditorWidth(width: number, work: () => Promise<void>) {
    const size = this.page.viewportSize()!;
    const inner = () =>
      this.webview()
        .locator('body')
        .evaluate(() => innerWidth);
    await this.page.setViewportSize({ ...size, width: size.width - (await inner()) + width });
    try {
      await waitFor(`a page of ${width} px`, async () => (await inner()) === width);
      await work();
    } finally {
      await this.page.setViewportSize(size);
    }
  }

  /** No test compares pictures, so this takes one only under `npm test -- --screenshots`. */
  async screenshot(name: string) {
    if (process.env.TASKWRIGHT_SCREENSHOTS) await this.savePicture(name);
  }

  /** Writes .tools/screenshots/NAME.png. */
  async savePicture(name: string) {
    await this.page.screenshot({ path: path.join(tools, 'screenshots', `${name}.png`) });
  }

  private labelled(selector: string, label: Label) {
    const name = this.page.locator('.label-name', { hasText: whole(label) });
    return this.page.locator(selector).filter({ has: name });
  }
}

function whole(label: Label) {
  if (typeof label !== 'string') return label;
  return new RegExp(`^${label.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`);
}

/**
 * Sends an event that must not be sent twice, and so has no time limit. Throws, with nothing sent,
 * if the element has gone, or if its list has reused it for something without this text.
 */
async function dispatchNow(target: Locator, kind: 'click' | 'enter', text = '') {
  const wasSent = await target.evaluateAll(
    ([element], { kind, text, keyCode }) => {
      if (!element?.checkVisibility() || !element.textContent?.includes(text)) return false;
      const init = { bubbles: true, cancelable: true, composed: true };
      element.dispatchEvent(
        kind === 'click'
          ? new MouseEvent('click', init)
          : new KeyboardEvent('keydown', { ...init, keyCode }),
      );
      return true;
    },
    { kind, text, keyCode: enterKey },
  );
  if (!wasSent) throw new errors.TimeoutError(`${target.toString()} had gone.`);
}

/**
 * Repeats an attempt while it times out or returns null. A step that timed out may still take
 * effect, so each step that has a time limit must be safe to repeat.
 */
async function retry<T>(what: string, attempt: () => Promise<T | null>) {
  let lastFailure = '';
  const outcome = await waitFor(
    () => `${what}. The last attempt ended with: ${lastFailure}`,
    () =>
      attempt().then(
        (value) => (value === null ? undefined : { value }),
        (error: unknown) => {
          if (!(error instanceof errors.TimeoutError)) throw error;
          lastFailure = error.message;
          return undefined;
        },
      ),
  );
  return outcome.value;
}

/** One line for each element of a webview that breaks an axe rule. Compare the result with []. */
export async function accessibilityViolations(webview: FrameLocator): Promise<string[]> {
  const body = await webview.locator('body').elementHandle();
  const frame = await body.ownerFrame();
  if (!frame) throw new Error('The webview closed before it could be checked.');
  // Evaluated, because the content security policy would block a script tag.
  if (!(await frame.evaluate(() => 'axe' in window))) await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate<axe.AxeResults>('axe.run(document)');
  return violations.flatMap(({ id, help, nodes }) =>
    nodes.map(({ target }) => `${id}: ${help} (${target.join(' ')})`),
  );
}
