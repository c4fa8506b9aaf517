import type { Observation, Setback } from '../../model/runtime';
import type { Conversation } from '../../model/task';
import type { TaskConversation } from './recorder';

/** The conversation whose model request has failed, and why. */
export interface FailedRequest {
  asker: string;
  setback: Setback;
}

/**
 * Finds the subagents that their provider has failed. OpenCode's own retries are left to run, since
 * they keep what a subagent knows. When those end, OpenCode hands the error straight to the caller.
 */
export class SubagentWatch {
  /** The caller of each subagent that has asked its model, and has not been seen to end since. */
  private readonly callers = new Map<string, string | undefined>();

  constructor(
    private readonly look: (place: TaskConversation) => Promise<Observation | undefined>,
  ) {}

  /** Call this before each model request. Each failure is returned once. */
  async failureBefore(
    task: string,
    { ref, kind, parent }: Conversation,
  ): Promise<FailedRequest | undefined> {
    if (kind === 'helper') this.callers.set(ref, parent);
    let failure: FailedRequest | undefined;
    for (const [asker] of [...this.callers].filter(([, caller]) => caller === ref)) {
      const seen = await this.look({ task, ref: asker });
      // A look that failed is made again before the caller's next request.
      if (!seen || (seen.kind === 'seen' && !seen.ending)) continue;
      this.callers.delete(asker);
      if (seen.kind === 'seen' && seen.setback) failure = { asker, setback: seen.setback };
    }
    return failure;
  }
}
