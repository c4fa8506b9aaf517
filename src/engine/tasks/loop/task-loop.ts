import type { CheckRunner } from './check-runner';
import type { Driver } from './driver';
import type { Halter } from './halter';
import type { Observer } from './observer';
import type { Outbox } from './outbox';
import type { Pruner } from './pruner';
import type { Recorder } from './recorder';
import type { Slots } from './slots';

/** The running parts that carry a task from Start to Ready. */
export interface TaskLoop {
  readonly recorder: Recorder;
  readonly observer: Observer;
  readonly outbox: Outbox;
  readonly halter: Halter;
  readonly checks: CheckRunner;
  readonly slots: Slots;
  readonly pruner: Pruner;
  readonly driver: Driver;
  /** Resolves once the record has caught up with what happened while no engine ran. */
  readonly recovered: Promise<void>;
}
