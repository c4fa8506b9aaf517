import { isRefusal, messageOf, Refusal, WriteFailed } from '../../base/errors';
import type { Ports } from '../../model/ports';
import type { TaskStore } from '../../tasks/loop/store';
import type { Rule } from '../../tasks/rules/transaction';
import { beginOperation } from '../rules/applying';
import { type Operation, operationNames, type Recovery } from '../state/operation';
import { recoveryText } from '../views/operations';

/** How one kind of operation is carried out, and how it is put right after an interruption. */
export interface Procedure<Kind extends Operation = Operation, Result = unknown> {
  /** After a `Refusal` nothing has changed. After any other error, `recover` is called. */
  attempt(
    task: string,
    operation: Kind,
    signal: AbortSignal,
  ): Promise<{ record: Rule; result: Result }>;
  /** Finishes the operation or rolls it back, however far it got. It is safe to repeat. */
  recover(task: string, operation: Kind, signal: AbortSignal): Promise<Recovered>;
}

export type Recovered = Omit<Recovery, 'operation'> & { record?: Rule };

interface Caller {
  task: string;
  attempt(signal: AbortSignal): Promise<void>;
  reject: (error: unknown) => void;
}

/** Puts each operation in the journal, and carries it out when `reconcile` asks for it. */
export class Operations {
  /** By operation, until it is attempted. One that has no caller here was interrupted. */
  private readonly callers = new Map<string, Caller>();
  /** By task: an outcome that is known, and that the journal could not take, as on a full disk. */
  private readonly unsaved = new Map<string, { record?: Rule; recovery?: Recovery }>();
  private readonly attempts = new Set<Promise<void>>();

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {}

  /** Resolves once the outcome is in the journal. */
  perform<Kind extends Operation, Result>(
    task: string,
    operation: Kind,
    procedure: Procedure<Kind, Result>,
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.tasks.commit(task, (tx) => beginOperation(tx, operation));
      const attempt = this.ports.bindToCaller(async (signal: AbortSignal) => {
        const { record, result } = await procedure.attempt(task, operation, signal);
        this.end(task, record);
        resolve(result);
      });
      this.callers.set(operation.id, { task, attempt, reject });
    });
  }

  /** If this fails, the operation stays in the journal, and the loop calls again. */
  async carryOut(
    task: string,
    operation: Operation,
    procedure: Procedure,
    signal: AbortSignal,
  ): Promise<void> {
    const known = this.unsaved.get(task);
    if (known) {
      const finished =
        known.record && ({ operation: operation.kind, outcome: 'finished' } as const);
      this.end(task, known.record, known.recovery ?? finished);
      return this.tasks.remark(task, undefined);
    }
    const recover = (): Promise<Recovered> => procedure.recover(task, operation, signal);
    const caller = this.callers.get(operation.id);
    this.callers.delete(operation.id);
    const work = caller
      ? caller
          .attempt(signal)
          .catch((error: unknown) => this.putRight(task, operation, { error, caller, recover }))
      : recover().then((recovered) =>
          this.ports.report(this.endRecovered(task, operation, recovered)),
        );
    this.attempts.add(work);
    try {
      await work;
      this.tasks.remark(task, undefined);
    } catch (error) {
      const text = `${operationNames[operation.kind]} is unfinished, and Taskwright keeps trying to finish it or roll it back. ${messageOf(error instanceof WriteFailed ? error.cause : error)}`;
      this.tasks.remark(task, { text, warning: true });
      caller?.reject(new Error(text));
      throw error;
    } finally {
      this.attempts.delete(work);
    }
  }

  /** The loop has aborted the operations under way. Each gets the time to roll itself back. */
  async close(): Promise<void> {
    const message = 'The runner is stopping, so nothing was done. Try again.';
    await Promise.allSettled(this.attempts);
    for (const { task, reject } of this.callers.values()) {
      reject(new Refusal('runner-lost', message));
      this.end(task);
    }
  }

  private async putRight(
    task: string,
    operation: Operation,
    {
      error,
      caller,
      recover,
    }: { error: unknown; caller: Caller; recover: () => Promise<Recovered> },
  ): Promise<void> {
    if (error instanceof WriteFailed) throw error;
    if (isRefusal(error)) {
      // The caller is told even if the journal then cannot be written, as on a full disk.
      caller.reject(error);
      return this.end(task);
    }
    const recovered = await recover();
    if (recovered.outcome !== 'rolled-back' || recovered.left?.length)
      return caller.reject(
        new Error(`${this.endRecovered(task, operation, recovered)}\n\n${messageOf(error)}`),
      );
    this.end(task);
    const nothing = operation.kind === 'commit' ? 'Nothing was committed' : 'Nothing was changed';
    caller.reject(
      new Refusal('not-allowed', `${nothing}, and nothing is lost.\n\n${messageOf(error)}`, {
        reason: 'rolled-back',
      }),
    );
  }

  /** Returns what to tell the user. */
  private endRecovered(task: string, { kind }: Operation, { record, ...rest }: Recovered): string {
    const recovery = { operation: kind, ...rest };
    this.end(task, record, recovery);
    return `"${this.tasks.get(task).title}": ${recoveryText(recovery)}`;
  }

  private end(task: string, record?: Rule, recovery?: Recovery): void {
    try {
      this.tasks.commit(task, (tx) => {
        record?.(tx);
        tx.emit({ type: 'operation-ended', recovery });
      });
      this.unsaved.delete(task);
    } catch (error) {
      if (error instanceof WriteFailed) this.unsaved.set(task, { record, recovery });
      throw error;
    }
  }
}
