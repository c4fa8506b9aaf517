import { createHash } from 'node:crypto';
import { differenceBy, pick } from 'lodash-es';
import { second, sleep } from '../../base/clock';
import { messageOf, Refusal } from '../../base/errors';
import { paragraphs } from '../../base/prose';
import type { FolderState } from '../../model/evidence';
import { roleOf } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import { conversationOf, findStep, isUnderway, principalOf, unreadBy } from '../../model/queries';
import type {
  Action,
  Address,
  EndedAction,
  RuntimeHost,
  Setback,
  ToolCall,
  ToolReply,
} from '../../model/runtime';
import type { Fence, Launcher } from '../../model/sandbox';
import type { Task } from '../../model/task';
import { playbookOf, withPlaybook } from '../../playbooks';
import { lastingFor } from '../../prompts/lasting';
import { writesRefused } from '../../prompts/sandbox';
import { toolSchemas } from '../../prompts/tools';
import { destructionWarning } from '../../prompts/user-work';
import { isCopying } from '../../results/state/worktree';
import { limitsReached } from '../rules/budget';
import { resolveDraft } from '../rules/drafts';
import { interruptTask } from '../rules/observations';
import { admitEdit } from '../rules/own-work';
import { parseArguments } from '../rules/tools/arguments';
import { answerCall, authorise, laneToMerge, needsChecks } from '../rules/tools/call';
import { mayAskModel } from '../rules/tools/guards';
import { waitOut } from '../rules/waits';
import { agentFence, noteOnRefusals, refusalsOfEdit, withRefusals } from './agent-fences';
import { noteSandbox } from './confinement';
import { type Parts, workforceFor } from './driver';
import { FolderWatch } from './folder-watch';
import { sourcesOf } from './project-checks';
import { namesUnexplainedFailure } from './proof/starting-files';
import type { Recorder, TaskConversation } from './recorder';
import type { TaskStore } from './store';
import { type FailedRequest, SubagentWatch } from './subagent-watch';

/** A report holds up the next step, so it compares fewer snapshots than closing does. */
const snapshotsCompared = 5;

/** Answers what the plugin asks from inside OpenCode. */
export class ToolHost implements RuntimeHost {
  private readonly watch: FolderWatch;
  private readonly subagents: SubagentWatch;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly parts: Parts & { recorder: Recorder },
    /** Resolves once what was missed has been read back. */
    private readonly recovered: () => Promise<void>,
  ) {
    this.watch = new FolderWatch(ports, tasks);
    this.subagents = new SubagentWatch((place) =>
      parts.observer
        .look(place)
        .catch(
          (error: unknown) => void ports.log.warn(`Could not read a subagent: ${messageOf(error)}`),
        ),
    );
  }

  async callTool(call: ToolCall): Promise<ToolReply> {
    await this.recovered();
    const place = await this.parts.observer.locate(call.caller);
    if (!place) return { ok: false, text: 'This conversation is not part of a Taskwright task.' };
    this.tasks.requireWritable(place.task);
    try {
      if (call.tool === 'taskwright_prepare') return this.prepare(place, call);
      await this.catchUp(place);
      const { id, tool, args, afterFailure } = call;
      const made = { id, tool, args, afterFailure, conversation: place.ref };
      const checks = needsChecks(withPlaybook(this.tasks.get(place.task)), made);
      if (checks) await this.parts.checker.checkFor(place);
      if (this.wantsStartingFiles(place, call))
        await this.parts.checker.offerStartingFiles(place.task);
      const seen = await this.folderStateFor(place, call, checks);
      const lane = seen.running.length === 0 && laneToMerge(this.tasks.get(place.task), made);
      const conflicts = lane ? await this.parts.results.mergeLane(place.task, lane.id) : undefined;
      const folderState = { ...seen, conflicts };
      const reply = this.tasks.commit(place.task, (tx) => answerCall(tx, made, folderState));
      return reply ?? (await this.laterReply(place.task, id));
    } catch (error) {
      if (error instanceof Refusal) return { ok: false, text: error.message };
      throw error;
    }
  }

  async mayAskModel(at: Address, brokenOff?: Setback): Promise<boolean> {
    const place = await this.parts.observer.locate(at);
    if (!place) return true;
    this.tasks.requireWritable(place.task);
    if (!this.ports.checkout.exists(this.ports.directory))
      this.tasks.commit(place.task, (tx) =>
        interruptTask(tx, "The task's folder has been moved or deleted"),
      );
    // A setting that makes no sense refuses each command, and must not skip the guards below.
    await noteSandbox(this.ports, this.tasks, place.task).catch((error: unknown) =>
      this.ports.log.warn(messageOf(error)),
    );
    const task = this.tasks.get(place.task);
    const conversation = conversationOf(task, place.ref);
    const principal = principalOf(task, conversation);
    if (task.phase.kind === 'working' && limitsReached(task).length) return false;
    if (!mayAskModel(task, principal)) return false;
    const waits = ({ asker, setback }: FailedRequest): boolean =>
      this.tasks.commit(task.id, (tx) => waitOut(tx, asker, setback, { isRunning: true }));
    if (brokenOff) {
      waits({ asker: place.ref, setback: brokenOff });
      return false;
    }
    const failed = await this.subagents.failureBefore(task.id, conversation);
    return !(failed && waits(failed));
  }

  async lastingText(at: Address): Promise<string | undefined> {
    const place = await this.parts.observer.locate(at);
    if (!place) return undefined;
    const subject = withPlaybook(this.tasks.get(place.task));
    const conversation = conversationOf(subject.task, place.ref);
    return conversation.kind === 'helper' ? undefined : lastingFor(subject, conversation);
  }

  async launcherFor(directory: string, callers: string[]): Promise<Launcher | undefined> {
    const places = await Promise.all(
      callers.map((id) => this.parts.observer.locate({ id, directory })),
    );
    const tasks = places.flatMap((place) => (place ? this.tasks.get(place.task) : []));
    return (await agentFence(this.ports, directory, tasks))?.launcher;
  }

  async actionStarted(at: Address, action: Action): Promise<void> {
    await this.recovered();
    const place = await this.parts.observer.locate(at);
    if (!place) return;
    this.tasks.requireWritable(place.task);
    const { directory } = conversationOf(this.tasks.get(place.task), place.ref);
    await this.copiesLanded(place.task, directory);
    if (action.kind === 'command') await this.editsLanded(place);
    else if (action.paths) await this.admitEdit(place, action);
    await Promise.all([
      this.parts.recorder.started(place, action),
      directory === this.ports.directory && this.watch.started(place.ref, action),
    ]);
  }

  async actionEnded(at: Address, ended: EndedAction): Promise<string> {
    const place = await this.parts.observer.locate(at);
    if (!place) return '';
    this.tasks.requireWritable(place.task);
    const fence =
      ended.kind === 'edit' ? undefined : await this.fenceAt(place).catch(() => undefined);
    const action = withRefusals(fence, ended);
    const before = this.tasks.get(place.task).destroyed;
    const [warnings] = await Promise.all([
      this.watch.ended(place, action),
      this.parts.recorder.ended(place, action),
    ]);
    const destroyed = differenceBy(this.tasks.get(place.task).destroyed, before, 'path');
    return paragraphs(
      destroyed.length > 0 && destructionWarning(destroyed),
      noteOnRefusals(fence, action),
      ...warnings,
    );
  }

  private async admitEdit(place: TaskConversation, edit: Action & { kind: 'edit' }): Promise<void> {
    const refusedWrites = refusalsOfEdit(await this.fenceAt(place), edit);
    if (refusedWrites.length > 0) {
      await this.parts.recorder.ended(place, { ...edit, denied: true, refusedWrites });
      throw new Refusal('not-allowed', writesRefused(refusedWrites).join(' '));
    }
    const workforce = workforceFor(place.task, this.ports, this.tasks);
    const refusal = this.tasks.commit(place.task, (tx) => admitEdit(tx, place.ref, workforce));
    if (refusal) throw new Refusal('not-allowed', refusal);
  }

  private fenceAt({ task: id, ref }: TaskConversation): Promise<Fence | undefined> {
    const task = this.tasks.get(id);
    return agentFence(this.ports, conversationOf(task, ref).directory, [task]);
  }

  private async copiesLanded(id: string, directory: string): Promise<void> {
    const isWaiting = (task: Task): boolean =>
      isUnderway(task) &&
      task.worktrees.some((each) => each.directory === directory && isCopying(each));
    await this.tasks.until(id, (task) => !isWaiting(task));
  }

  /** A command must see the edits that came before it in the same reply, which OpenCode starts with it. */
  private async editsLanded(place: TaskConversation): Promise<void> {
    const { recorder, observer } = this.parts;
    for (
      let waits = 1;
      recorder.isEditing(place) && isUnderway(this.tasks.get(place.task));
      waits++
    ) {
      await sleep(this.ports.clock, Math.min(20 * waits, second));
      // The end of an edit that failed is not announced.
      if (recorder.isEditing(place)) await observer.look(place).catch(() => {});
    }
  }

  /** OpenCode does not announce the end of a command that it could not start, so read it back. */
  private async catchUp(place: TaskConversation): Promise<void> {
    await this.editsLanded(place);
    const { directory } = conversationOf(this.tasks.get(place.task), place.ref);
    const refs = new Set(
      this.parts.recorder.running(place.task, directory).map(({ conversation }) => conversation),
    );
    // A worker's report stands only if the worker has read its messages.
    if (unreadBy(this.tasks.get(place.task), place.ref).length > 0) refs.add(place.ref);
    for (const ref of refs)
      await this.parts.observer.look({ task: place.task, ref }).catch(() => {});
  }

  /** A model gets them when it asks, and when it is about to be refused for lack of a baseline. */
  private wantsStartingFiles(
    { task: id, ref }: TaskConversation,
    { tool, args }: ToolCall,
  ): boolean {
    const task = this.tasks.get(id);
    if (task.startingFiles || !isUnderway(task)) return false;
    if (tool === 'taskwright_check')
      return parseArguments(toolSchemas[tool], args).startingFiles === true;
    const role = roleOf(playbookOf(task), findStep(task, conversationOf(task, ref).step));
    const text = JSON.stringify(args ?? {});
    const excuses =
      tool === 'taskwright_finish'
        ? /known_?Failure/i.test(text)
        : tool === 'taskwright_report' && role?.verifies;
    return Boolean(excuses) && namesUnexplainedFailure(task, text);
  }

  private async folderStateFor(
    { task: id, ref }: TaskConversation,
    { tool, args }: ToolCall,
    checked: boolean,
  ): Promise<FolderState> {
    const task = this.tasks.get(id);
    const { step, directory } = conversationOf(task, ref);
    const mayNameChecks =
      typeof args === 'object' && args !== null && ('checks' in args || 'decision' in args);
    const role =
      tool === 'taskwright_report' ? roleOf(playbookOf(task), findStep(task, step)) : undefined;
    const worktree = role?.worktree && task.worktrees.find((each) => each.directory === directory);
    const withoutSnapshot = (): FolderState => ({
      snapshot: '',
      differences: {},
      running: this.parts.recorder.running(id, directory),
      unrecorded: [],
    });
    const looks = checked || mayNameChecks || role?.verifies || role?.artifact || worktree;
    if (!looks && tool !== 'taskwright_finish') return withoutSnapshot();
    try {
      const folderState = await this.parts.recorder.folderState(
        this.tasks.get(id),
        directory,
        snapshotsCompared,
      );
      return {
        ...folderState,
        patch: worktree && (await this.parts.results.patchOf(worktree)),
      };
    } catch (error) {
      this.ports.log.warn(`Could not take a snapshot: ${messageOf(error)}`);
      return withoutSnapshot();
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

  private prepare(place: TaskConversation, { tool, args }: ToolCall): ToolReply {
    const origin = this.tasks.get(place.task);
    authorise(withPlaybook(origin), conversationOf(origin, place.ref), tool);
    const draft = parseArguments(toolSchemas.taskwright_prepare, args);
    const { title } = this.tasks.create({
      ...resolveDraft(draft, sourcesOf(this.ports, pick(origin.setup, 'workIn', 'whenReady'))),
      // The id comes from the goal, so that a repeated call prepares only one task.
      id: createHash('sha256').update(origin.id).update(draft.goal).digest('hex').slice(0, 12),
      origin: { kind: 'follow-up', task: origin.id, title: origin.title, byModel: true },
    });
    return {
      ok: true,
      text: `"${title}" is prepared as a separate task. Only the user can start it. Go on with your own goal.`,
    };
  }
}
