import { throttle } from 'lodash-es';
import * as vscode from 'vscode';
import * as z from 'zod';
import { findZone } from '../engine/api/drafts';
import { messageOf } from '../engine/api/errors';
import type { ViewerZone } from '../providers/viewer-zone';
import { type Calls, callsWith, replyTo, type ToPage } from './protocol';
import { shell } from './shell';

export interface PageContext<Params> {
  params: Params;
  /** Shows something else in the same tab. */
  navigate(params: Params): void;
  refresh(): Promise<void>;
  close(): void;
}

/** The host's half of a page. The other half is the Preact component of the same name. */
export interface Page<
  Params,
  Model extends { title: string },
  PageCalls = Calls<PageContext<Params>>,
> {
  name: string;
  /** What the tab shows. It is kept in the page's state, to restore the tab after a reload. */
  params: z.ZodType<Params>;
  /** Params with the same key share a tab. */
  key(params: Params): string;
  /** Its tab is used again for the next key, until the user types in it or pins it. */
  isPreview?: true;
  model(params: Params): Model | Promise<Model>;
  watch?(params: Params, refresh: () => void): vscode.Disposable;
  /** For what changes too often to make the whole model again. Nothing is worth making while `isVisible` says no. */
  stream?(params: Params, outlet: Outlet<Model>): vscode.Disposable;
  calls: PageCalls;
}

export interface Outlet<Model> {
  isVisible(): boolean;
  push(patch: Partial<Model>): void;
}

export interface PageHost {
  extensionUri: vscode.Uri;
  zone: ViewerZone;
}

/** A page's first message, with its time zone. */
const ready = z.object({ readyIn: z.string().max(100) });
/** What every later one says: the key of what the page showed, and whether the user has typed there. */
const later = z.object({ subject: z.string(), typed: z.boolean().optional() });

/** The calls that every page has. */
const commonCalls = {
  manageTrust: callsWith<unknown>()(z.undefined(), async () => {
    await vscode.commands.executeCommand('workbench.trust.manage');
  }),
};
export type CommonCalls = typeof commonCalls;

const refreshMs = 80;
const untitled = 'Taskwright';

interface Tab<Params> {
  panel: vscode.WebviewPanel;
  context: PageContext<Params>;
  /** Frees the panel for something else. */
  release(): void;
}

/** The open tabs of one kind of page. */
export class Panels<Params> {
  private readonly tabs = new Map<string, Tab<Params>>();
  private readonly previews = new Set<vscode.WebviewPanel>();
  readonly viewType: string;

  constructor(
    private readonly host: PageHost,
    private readonly page: Page<Params, { title: string }>,
  ) {
    this.viewType = `taskwright.${page.name}`;
  }

  restore(panel: vscode.WebviewPanel, state: unknown): void {
    const saved = z.object({ params: this.page.params }).safeParse(state).data;
    if (saved) this.adopt(panel, saved.params);
    else panel.dispose();
  }

  open(params: Params, preserveFocus = false): void {
    const tab = this.tabs.get(this.page.key(params));
    tab?.context.navigate(params);
    if (tab) return tab.panel.reveal(undefined, preserveFocus);

    const preview = this.replaceablePreview();
    if (preview) {
      preview.release();
      void this.show(preview.panel, params).refresh();
      return preview.panel.reveal(undefined, preserveFocus);
    }
    const place = { viewColumn: vscode.ViewColumn.Active, preserveFocus };
    const panel = vscode.window.createWebviewPanel(this.viewType, untitled, place, {
      enableFindWidget: true,
    });
    if (this.page.isPreview) this.previews.add(panel);
    this.adopt(panel, params);
  }

  close(matches: (params: Params) => boolean): void {
    for (const { context } of [...this.tabs.values()]) if (matches(context.params)) context.close();
  }

  /** VS Code has no preview state for a webview, so this follows its rules for files. */
  private replaceablePreview(): Tab<Params> | undefined {
    if (!vscode.workspace.getConfiguration('workbench.editor').get('enablePreview'))
      return undefined;
    const { viewColumn, tabs } = vscode.window.tabGroups.activeTabGroup;
    // A tab does not say which panel it shows, so its kind and its title have to do.
    const isOurs = ({ input }: vscode.Tab): boolean =>
      input instanceof vscode.TabInputWebview && input.viewType.endsWith(this.viewType);
    const pinned = tabs.filter((tab) => tab.isPinned && isOurs(tab)).map(({ label }) => label);
    return [...this.tabs.values()].findLast(
      ({ panel }) =>
        this.previews.has(panel) &&
        panel.viewColumn === viewColumn &&
        !pinned.includes(panel.title),
    );
  }

  private adopt(panel: vscode.WebviewPanel, params: Params): void {
    const { extensionUri } = this.host;
    this.show(panel, params);
    panel.onDidDispose(() => this.previews.delete(panel));
    panel.iconPath = vscode.Uri.joinPath(extensionUri, 'media', 'icon.png');
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [] };
    panel.webview.html = shell(vscode.Uri.joinPath(extensionUri, 'dist').fsPath, this.page.name);
  }

  private show(panel: vscode.WebviewPanel, initial: Params): PageContext<Params> {
    const { page } = this;
    const subject = page.key(initial);
    let latest = 0;
    let open = true;
    let isTitled = false;
    const post = (message: ToPage | undefined): void =>
      void (open && message && panel.webview.postMessage(message));
    const context: PageContext<Params> = {
      params: initial,
      close: () => void (open && panel.dispose()),
      navigate(params) {
        context.params = params;
        void context.refresh();
      },
      async refresh() {
        const turn = ++latest;
        const about = {
          subject,
          params: context.params,
          isRestricted: !vscode.workspace.isTrusted,
        };
        try {
          const model = await page.model(about.params);
          if (turn !== latest || !open) return;
          panel.title = model.title;
          isTitled = true;
          post({ kind: 'model', ...about, model });
        } catch (error) {
          if (turn !== latest || !open) return;
          if (!isTitled) panel.title = untitled;
          post({ kind: 'broken', ...about, message: messageOf(error) });
        }
      },
    };
    const receive = async (message: unknown): Promise<void> => {
      const zone = ready.safeParse(message).data?.readyIn;
      if (zone !== undefined) {
        if ('zone' in findZone(zone)) this.host.zone.learn(zone);
        return context.refresh();
      }
      const from = later.safeParse(message).data;
      // A click on what the tab showed a moment ago must not act on what it shows now.
      if (from?.subject !== subject) return;
      if (from.typed) this.previews.delete(panel);
      else post(await replyTo({ ...commonCalls, ...page.calls }, message, context));
    };
    const refreshSoon = throttle(() => void (panel.visible && context.refresh()), refreshMs, {
      leading: false,
    });
    const release = (): void => {
      open = false;
      refreshSoon.cancel();
      for (const subscription of subscriptions) subscription?.dispose();
      if (this.tabs.get(subject)?.panel === panel) this.tabs.delete(subject);
    };
    const subscriptions = [
      page.watch?.(initial, refreshSoon),
      page.stream?.(initial, {
        isVisible: () => open && panel.visible,
        push: (patch) => post({ kind: 'patch', subject, params: context.params, patch }),
      }),
      panel.onDidChangeViewState(refreshSoon),
      vscode.workspace.onDidGrantWorkspaceTrust(refreshSoon),
      panel.webview.onDidReceiveMessage(receive),
      panel.onDidDispose(release),
    ];
    this.tabs.set(subject, { panel, context, release });
    return context;
  }
}
