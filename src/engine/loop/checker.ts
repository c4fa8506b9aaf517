import { messageOf, WriteFailed } from '../base/errors';
import { evidenceOf } from '../evidence/evidence';
import type { FolderState } from '../model/evidence';
import type { Ports } from '../model/ports';
import { findStep } from '../model/queries';
import type { Claim } from '../model/task';
import { withPlaybook } from '../playbooks';
import { conclude, concludeWithoutProof } from '../rules/closing';
import { assessClosing } from '../rules/ready';
import type { Actor, Recorder } from './recorder';
import type { TaskStore } from './store';

const snapshotsCompared = 50;

/** Does the looking and running that Checking needs, and hands the facts to the closing rules. */
export class Checker {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly recorder: Recorder,
  ) {}

  async check(taskId: string, call: string, signal: AbortSignal): Promise<void> {
    const { phase } = this.tasks.get(taskId);
    if (phase.kind !== 'checking') return;
    let folderState: FolderState;
    try {
      folderState = await this.folderState(taskId);
      if (this.onlyRequiredChecksAreLeft(taskId, phase.claim, folderState)) {
        await this.runRequiredChecks({ task: taskId }, this.tasks.get(taskId).directory, signal);
        // Whoever goes on with the task runs them again. A run that was cut is no verdict.
        if (signal.aborted) return;
        folderState = await this.folderState(taskId);
      }
    } catch (error) {
      if (error instanceof WriteFailed) throw error;
      return this.tasks.commit(taskId, (tx) => concludeWithoutProof(tx, call, messageOf(error)));
    }
    this.tasks.commit(taskId, (tx) => conclude(tx, call, folderState));
  }

  /** Runs the required checks in a step's own worktree, for as long as the step runs. */
  async checkStep(task: string, step: string, directory: string): Promise<void> {
    const abort = new AbortController();
    const follow = (): void => {
      if (findStep(this.tasks.get(task), step)?.status !== 'running') abort.abort();
    };
    follow();
    const unsubscribe = this.tasks.changed.on(follow);
    await this.runRequiredChecks({ task, step, directory }, directory, abort.signal).finally(
      unsubscribe,
    );
  }

  private folderState(taskId: string): Promise<FolderState> {
    const task = this.tasks.get(taskId);
    return this.recorder.folderState(task, task.directory, snapshotsCompared);
  }

  private onlyRequiredChecksAreLeft(
    taskId: string,
    claim: Claim,
    folderState: FolderState,
  ): boolean {
    const task = this.tasks.get(taskId);
    return (
      evidenceOf(task).required.length > 0 &&
      assessClosing(withPlaybook(task), claim, folderState).gaps.every(({ required }) => required)
    );
  }

  private async runRequiredChecks(
    actor: Actor,
    directory: string,
    signal: AbortSignal,
  ): Promise<void> {
    const { settings, runUserCommand } = this.ports;
    if (!settings.trusted()) throw new Error('required checks run only in a trusted workspace.');
    for (const command of this.tasks.get(actor.task).setup.requiredChecks) {
      if (signal.aborted) return;
      const action = {
        kind: 'command',
        call: this.ports.newId(),
        command,
        folder: directory,
      } as const;
      await this.recorder.started(actor, action);
      const outcome = await runUserCommand(command, {
        directory,
        timeoutMs: settings.checkTimeoutMs(),
        signal,
      });
      await this.recorder.ended(actor, { ...action, ...outcome });
    }
  }
}
