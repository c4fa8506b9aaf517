import { setTimeout as sleep } from 'node:timers/promises';
import type * as vscode from 'vscode';
import { type Installation, leaveSnap, second } from '../engine/api/client';
import { type Failure, failureOf } from '../engine/api/errors';

const retryMs = 5 * second;

/** Brings in what an earlier release stored in the editor's snap, and keeps trying while a runner is busy with it. */
export class SnapMove implements vscode.Disposable {
  /** Resolves after the first try, whatever came of it. */
  readonly tried: Promise<void>;
  private readonly told = new Set<string>();
  private retry?: NodeJS.Timeout;
  private disposed = false;

  constructor(
    private readonly installation: Installation,
    private readonly report: (failure: Failure) => void,
    /** Is called when tasks that had to wait may have arrived. */
    private readonly arrived: () => void,
  ) {
    this.tried = sleep(0).then(() => this.attempt(0));
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.retry);
  }

  private async attempt(waitingBefore: number): Promise<void> {
    const problems = await leaveSnap(this.installation).catch((error: unknown) => [
      failureOf(error),
    ]);
    if (this.disposed) return;
    for (const problem of problems.filter(({ message }) => !this.told.has(message))) {
      this.told.add(problem.message);
      this.report(problem);
    }
    const waiting = problems.filter(({ reason }) => reason === 'runner-busy').length;
    if (waiting < waitingBefore) this.arrived();
    if (waiting > 0) this.retry = setTimeout(() => void this.attempt(waiting), retryMs);
  }
}
