import type { ModelRequest, Move } from '../scripted-model';

/** What the scripted model does with the sample project under one playbook. */
export interface Sample {
  plan: Move;
  /** The coordinator's answer to a prompt, where that calls for more of a plan. */
  replan?(prompt: string): Move | undefined;
  /** The moves of one turn, by the step's key. */
  workers: Record<string, Move[]>;
  /** The same, for a worker that is not told its key. */
  sealed?(request: ModelRequest): Move[];
  closing: Move[];
}
