// The user's own time zone. In a remote window the extension runs on another machine, and only a page knows it.

import * as vscode from 'vscode';
import { describeComing, systemZone } from '../engine/api/text';

const key = 'viewerZone';

export class ViewerZone {
  constructor(
    private readonly memory: vscode.Memento,
    private readonly changed: () => void,
  ) {}

  /** Nothing, while it is not known. Every time is then shown with its zone. */
  get name(): string | undefined {
    const isRemote = vscode.env.remoteName !== undefined || vscode.env.uiKind === vscode.UIKind.Web;
    return isRemote ? this.memory.get<string>(key) : systemZone();
  }

  learn(zone: string): void {
    if (zone === this.memory.get(key)) return;
    void this.memory.update(key, zone);
    this.changed();
  }

  /** By the clock of `zone`, or else of the user. */
  describe(at: number, zone = this.name ?? systemZone()): string {
    return describeComing(at, zone, this.name);
  }
}
