import type { Checker } from './checker';
import type { Driver } from './driver';
import type { Halter } from './halter';
import type { Observer } from './observer';
import type { Outbox } from './outbox';
import type { Pruner } from './pruner';
import type { Recorder } from './recorder';

/** The running parts that carry a task from Start to Ready. */
export interface TaskLoop {
  readonly recorder: Recorder;
  readonly observer: Observer;
  readonly outbox: Outbox;
  readonly halter: Halter;
  readonly checker: Checker;
  readonly pruner: Pruner;
  readonly driver: Driver;
  readonly undo: { restore(task: string): Promise<void> };
  /** Resolves once the record has caught up with what happened while no engine ran. */
  readonly recovered: Promise<void>;
}
