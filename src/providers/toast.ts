import * as vscode from 'vscode';
import { second } from '../engine/api/client';

/** As long as VS Code leaves its own in view. */
const shownMs = 15 * second;

/**
 * A notification that can be reworded and taken back. VS Code allows that only for one that shows
 * progress, and such a one never hides by itself. So this ends once the user has had time to see it.
 */
export class Toast {
  private progress?: vscode.Progress<{ message: string; increment?: number }>;
  private end = (): void => {};
  private timer?: NodeJS.Timeout;

  constructor(private readonly onGone: () => void) {
    // It takes a text as its button's label, which would otherwise be "Cancel".
    const cancellable = 'Dismiss' as unknown as boolean;
    const options = { location: vscode.ProgressLocation.Notification, cancellable };
    const ended = new Promise<void>((resolve) => (this.end = resolve));
    void vscode.window.withProgress(options, (progress, dismissal) => {
      this.progress = progress;
      dismissal.onCancellationRequested(() => this.close());
      return ended;
    });
  }

  say(message: string): void {
    // A full bar stands still.
    this.progress?.report({ message, increment: 100 });
    this.closeOnceSeen();
  }

  close(): void {
    clearTimeout(this.timer);
    if (this.progress) this.onGone();
    this.progress = undefined;
    this.end();
  }

  private closeOnceSeen(): void {
    const isWatching = (): boolean => vscode.window.state.focused && vscode.window.state.active;
    const wasWatching = isWatching();
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => (wasWatching && isWatching() ? this.close() : this.closeOnceSeen()),
      shownMs,
    );
  }
}
