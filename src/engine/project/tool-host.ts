import { createHash } from 'node:crypto';
import type { Proof } from '../evidence/records';
import { roleOf } from '../playbooks';
import { messageOf, Refusal } from '../refusal';
import type {
  Action,
  Address,
  EndedAction,
  RuntimeHost,
  ToolCall,
  ToolReply,
} from '../runtime/runtime';
import { mayAskModel } from '../tasks/advance';
import { limitsReached } from '../tasks/budget';
import { freeze } from '../tasks/draft';
import { conversationOf, findStep, principalOf } from '../tasks/queries';
import { parseArguments } from '../tasks/tools/arguments';
import { answerCall, authorise } from '../tasks/tools/call';
import { toolSchemas } from '../tasks/tools/schemas';
import type { Crew } from './driver';
import type { Ports } from './ports';
import type { Place, Recorder } from './recorder';
import type { TaskBook } from './task-book';

/** A report is on the way to the next step, so it compares few snapshots. Closing compares more. */
const snapshotsCompared = 5;

/** Answers what the plugin asks from inside OpenCode. */
export class ToolHost implements RuntimeHost {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskBook,
    private readonly crew: Crew & { recorder: Recorder },
    /** Resolves once what was missed has been read back. */
    private readonly recovered: () => Promise<void>,
  ) {}

  async callTool(call: ToolCall): Promise<ToolReply> {
    await this.recovered();
    const place = await this.crew.observer.locate(call.caller);
    if (!place) return { ok: false, text: 'This conversation is not part of a Taskwright task.' };
    try {
      if (call.tool === 'taskwright_prepare') return this.prepare(place, call);
      const proof = await this.proofFor(place, call);
      const { id, tool, args } = call;
      const reply = this.tasks.commit(place.task, (tx) =>
        answerCall(tx, { id, tool, args, conversation: place.ref }, proof),
      );
      return reply ?? (await this.laterReply(place.task, id));
    } catch (error) {
      if (error instanceof Refusal) return { ok: false, text: error.message };
      throw error;
    }
  }

  async mayAskModel(at: Address): Promise<boolean> {
    const place = await this.crew.observer.locate(at);
    if (!place) return true;
    const task = this.tasks.get(place.task);
    if (task.phase.kind === 'working' && limitsReached(task).length) return false;
    return mayAskModel(task, principalOf(task, conversationOf(task, place.ref)));
  }

  async actionStarted(at: Address, action: Action): Promise<void> {
    await this.recovered();
    const place = await this.crew.observer.locate(at);
    if (place) await this.crew.recorder.started(place, action);
  }

  async actionEnded(at: Address, action: EndedAction): Promise<void> {
    const place = await this.crew.observer.locate(at);
    if (place) await this.crew.recorder.ended(place, action);
  }

  private async proofFor({ task: id, ref }: Place, { tool, args }: ToolCall): Promise<Proof> {
    const task = this.tasks.get(id);
    const { step, directory } = conversationOf(task, ref);
    const namesChecks = typeof args === 'object' && args !== null && 'checks' in args;
    const role = tool === 'taskwright_report' ? roleOf(task, findStep(task, step)) : undefined;
    const worktree = role?.worktree && task.worktrees.find((each) => each.directory === directory);
    if (step && role?.worktree === 'kept') await this.crew.verifier.checkStep(id, step, directory);
    const blind = (): Proof => ({
      snapshot: '',
      differences: {},
      running: this.crew.recorder.running(id, directory),
    });
    if (
      !namesChecks &&
      !role?.verifies &&
      !role?.artifact &&
      !worktree &&
      tool !== 'taskwright_finish'
    )
      return blind();
    try {
      const proof = await this.crew.recorder.proof(
        this.tasks.get(id),
        directory,
        snapshotsCompared,
      );
      return { ...proof, patch: worktree && (await this.crew.workshop.patchOf(worktree)) };
    } catch (error) {
      this.ports.log.warn(`Could not take a snapshot: ${messageOf(error)}`);
      return blind();
    }
  }

  private laterReply(task: string, call: string): Promise<ToolReply> {
    return new Promise((resolve) => {
      const stop = this.tasks.changed.on(({ id }) => {
        const reply = id === task ? this.tasks.find(task)?.calls[call] : undefined;
        if (!reply) return;
        stop();
        resolve(reply);
      });
    });
  }

  private prepare(place: Place, { tool, args }: ToolCall): ToolReply {
    const origin = this.tasks.get(place.task);
    authorise(origin, conversationOf(origin, place.ref), tool);
    const draft = parseArguments(toolSchemas.taskwright_prepare, args);
    const { title } = this.tasks.create({
      ...freeze(draft, this.ports.settings.defaults()),
      // Made from the goal, so that a call or a model that repeats itself prepares one task.
      id: createHash('sha256').update(origin.id).update(draft.goal).digest('hex').slice(0, 12),
      origin: { kind: 'follow-up', task: origin.id, title: origin.title },
    });
    return {
      ok: true,
      text: `"${title}" is prepared as a separate task. Only the user can start it. Go on with your own goal.`,
    };
  }
}
