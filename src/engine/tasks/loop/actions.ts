import { difference } from 'lodash-es';
import { messageOf, Refusal } from '../../base/errors';
import { listed } from '../../base/prose';
import { longText, parseFields } from '../../base/schemas';
import type { CheckName } from '../../model/evidence';
import type { Ports } from '../../model/ports';
import { blindnessOf, type Profiles, unableToEdit } from '../../model/profiles';
import {
  coordinatorOf,
  findStep,
  isOver,
  isUndelivered,
  openDecisions,
  openRequests,
  profileFor,
} from '../../model/queries';
import type { Attachment } from '../../model/runtime';
import type { Said, Task } from '../../model/task';
import { playbookOf } from '../../playbooks';
import { onlyAttachments } from '../../prompts/attachments';
import { unapplied } from '../../results/state/worktrees';
import { requireAllowed } from '../rules/allowed';
import { settleDecision } from '../rules/answers';
import { changeChecks, correctCheck, planChecks } from '../rules/check-controls';
import * as controls from '../rules/controls';
import {
  attachmentsSchema,
  catalogProblem,
  checksSchema,
  type Draft,
  draftSchema,
  parseWording,
  requireInCatalog,
} from '../rules/drafts';
import { messageStep, retryStep } from '../rules/steering';
import type { Rule } from '../rules/transaction';
import { requireWayToDeliver } from './delivery';
import { allowWrites } from './allowed-writes';
import { Cleaner } from './cleaner';
import { noteSandbox, requireSandbox } from './confinement';
import { correctChoice, projectFactsOf } from './project-checks';
import { configOf } from './repository';
import { goBack, restoreDestroyed } from './restore';
import type { TaskStore } from './store';
import type { TaskLoop } from './task-loop';
import { type CreationOptions, TaskMaker } from './task-maker';

export interface StartPreview {
  warning?: string;
  /** The agents that can edit files. */
  agents: string[];
  /** Says which of the task's models cannot read its images. */
  imageWarning?: string;
}

interface StartOptions {
  byTimer?: boolean;
  wanted?: () => boolean;
  agent?: string;
}

/** The actions on a task that need I/O beside their rule. */
export class TaskActions {
  readonly cleaner: Cleaner;
  private readonly maker: TaskMaker;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    private readonly usage: { requireRoom(): void },
    private readonly engine: () => TaskLoop,
  ) {
    this.cleaner = new Cleaner(ports, tasks, engine);
    this.maker = new TaskMaker(ports, tasks);
  }

  create(draft: unknown, options: CreationOptions = {}): Task {
    this.engine();
    return this.maker.one(draft, options);
  }

  createFromList(draft: unknown, options: CreationOptions = {}): Task[] {
    this.engine();
    return this.maker.several(draft, options);
  }

  /** Creates a task for an MCP client. One that cannot be started as asked is not kept. */
  async handOver(
    draft: Pick<Draft, 'goal' | 'title' | 'notes' | 'playbook'>,
    options: CreationOptions & { start?: boolean; client?: string },
  ): Promise<void> {
    this.engine();
    const { id } = this.maker.forClient(draft, options);
    if (!options.start) return;
    try {
      await this.start(id);
    } catch (error) {
      if (this.tasks.find(id)?.phase.kind === 'prepared') this.tasks.remove(id);
      throw error;
    }
  }

  async previewStart(id: string): Promise<StartPreview> {
    await this.withRemark(id, 'Starting…', () => this.prepareToRun(id, 'start'));
    const catalog = await this.ports.runtime.catalog();
    const task = this.tasks.get(id);
    const [role, agent] =
      unableToEdit(catalog, task.setup.profiles, playbookOf(task).roles)[0] ?? [];
    const blindness = task.attachments.some(isImage) && blindnessOf(catalog, task.setup.profiles);
    return {
      imageWarning: blindness ? `The task has an image attached, and ${blindness}.` : undefined,
      warning:
        role && task.phase.kind === 'prepared'
          ? `The ${role} would use OpenCode's agent "${agent ?? ''}", which cannot edit files.`
          : undefined,
      agents: catalog.agents
        .filter(({ edits, mode }) => edits && mode !== 'subagent')
        .map(({ name }) => name),
    };
  }

  /** `wanted` is asked at the last moment, because OpenCode can take minutes to start. */
  async start(
    id: string,
    { byTimer = false, wanted = () => true, agent }: StartOptions = {},
  ): Promise<void> {
    const engine = await this.withRemark(id, 'Starting…', () => this.prepareToRun(id, 'start'));
    if (agent) await this.useAgent(id, agent);
    await engine.pruner.holdDuring(async () => {
      const task = this.tasks.get(id);
      if (task.phase.kind !== 'prepared') await this.requireIdle(task);
      const facts = task.phase.kind === 'prepared' && projectFactsOf(this.ports, task.setup);
      const uncommitted =
        facts &&
        task.setup.workIn === 'folder' &&
        (await this.withRemark(id, 'Reading your files…', async () => {
          await engine.recorder.noteFirstSnapshot(task);
          return this.ports.checkout.uncommitted(this.ports.directory);
        }));
      await this.act(id, (tx) => {
        if (!wanted()) return;
        if (facts && tx.task.phase.kind === 'prepared') planChecks(tx, facts);
        if (uncommitted) tx.emit({ type: 'uncommitted-found', uncommitted });
        controls.start(tx, byTimer);
      });
    });
  }

  async resume(id: string): Promise<void> {
    const { observer } = await this.prepareToRun(id, 'resume');
    // Reads back what the cut turns did, and finds out which conversations are still there.
    const task = this.tasks.get(id);
    const cut = task.conversations.filter(
      ({ ending, kind }) => ending !== 'answered' || kind === 'coordinator',
    );
    await observer.lookOver(
      id,
      cut.map(({ ref }) => ref),
    );
    await this.act(id, controls.resume);
  }

  /** Without `step`, the message goes to the coordinator. `attachments` are paths. */
  async sendMessage(
    id: string,
    typed: string,
    { step, attachments: files = [] }: { step?: string; attachments?: string[] } = {},
  ): Promise<Pick<Said, 'imageWarning'>> {
    const paths = parseFields(attachmentsSchema, files);
    const hasContent = (words: string): boolean => words.trim() !== '' || paths.length > 0;
    parseFields(longText('A message').refine(hasContent, 'Write a message first.'), typed);
    await this.engine().recovered;
    // The catalog is read first, since nothing may come between copying the files and recording them.
    const catalog =
      paths.length > 0 ? await this.ports.runtime.catalog().catch(() => undefined) : undefined;
    const task = this.tasks.get(id);
    const attachments = this.ports.attachments.copy(id, paths, task.attachments);
    const added = difference(attachments, task.attachments);
    const text = typed.trim() ? typed : onlyAttachments(attachments);
    const blindness =
      catalog && attachments.some(isImage) && blindnessOf(catalog, readersOf(task, step));
    const warning = blindness && {
      imageWarning: `The message has an image attached, and ${blindness}.`,
    };
    await this.commit(id, (tx) => {
      if (added.length > 0) tx.emit({ type: 'attachments-added', attachments: added });
      if (step === undefined) controls.sendMessage(tx, text, { ...warning });
      else messageStep(tx, step, { text, attachments, ...warning });
    });
    return { ...warning };
  }

  async retryStep(id: string, step: string, typed?: string): Promise<void> {
    const note = noteIn(typed);
    await this.act(id, (tx) => retryStep(tx, step, note));
  }

  /** Checks that the draft leaves out stay as they are. */
  async edit(id: string, draft: unknown, revision: number): Promise<void> {
    await this.actOnChecks(id, (tx) => {
      controls.edit(tx, parseWording(draft, tx.task), revision);
      const { setup } = tx.task;
      const { checks = setup.checks, requiredChecks = setup.requiredChecks } = parseFields(
        draftSchema.pick({ checks: true, requiredChecks: true }),
        draft,
      );
      changeChecks(tx, { checks, requiredChecks });
    });
  }

  async correctCheck(id: string, from: CheckName, to: string): Promise<void> {
    const [command] = parseFields(checksSchema, [to]);
    if (!command)
      throw new Refusal('invalid', 'Write the command. To remove a check, edit the task.');
    await this.actOnChecks(id, (tx) => correctCheck(tx, from, command));
  }

  async decide(id: string, decision: string, option: string, typed?: string): Promise<void> {
    const note = noteIn(typed);
    const task = this.tasks.get(id);
    const {
      asker,
      options,
      writes = [],
    } = openDecisions(task).find((each) => each.id === decision) ?? {};
    const { effect } = options?.find((each) => each.id === option) ?? {};
    if (effect === 'restore' || effect === 'go-back') {
      requireAllowed(task, 'answer');
      await (effect === 'restore' ? restoreDestroyed : goBack)(
        this.ports,
        this.engine().recorder,
        task,
      );
    }
    if (effect === 'allow-write' || effect === 'always-allow-write') {
      requireAllowed(task, 'answer');
      allowWrites(this.ports, writes, { always: effect === 'always-allow-write' });
    }
    // A key that the user has just fixed is read only when OpenCode starts.
    if (asker?.kind === 'engine' && asker.cause === 'fault') await this.ports.runtime.refresh();
    await this.act(id, (tx) => settleDecision(tx, decision, option, note));
    if (writes.length > 0) await noteSandbox(this.ports, this.tasks, id);
  }

  /** Asks OpenCode what it has received, and confirms that. Sends nothing. */
  async checkStatus(id: string): Promise<void> {
    const { outbox, halter, observer, recovered } = this.engine();
    await recovered;
    if (!this.ports.runtime.isRunning()) return;
    const task = this.tasks.get(id);
    for (const { conversation } of task.messages.filter(isUndelivered))
      await outbox.lookUp(id, conversation);
    await observer.lookOver(id);
    for (const halt of task.halts.filter(({ delivery }) => delivery === 'unconfirmed'))
      await halter.check(id, halt);
  }

  async refreshAndResend(id: string): Promise<void> {
    requireAllowed(this.tasks.get(id), 'resend');
    await this.checkStatus(id);
    await this.act(id, controls.resend);
  }

  private async actOnChecks(id: string, rule: Rule): Promise<void> {
    const { setup } = this.tasks.get(id);
    await this.act(id, rule);
    const now = this.tasks.find(id)?.setup;
    if (now && now !== setup) correctChoice(this.ports, setup, now);
  }

  /** Runs a rule on a task, and waits until the effects that it asks for have been tried. */
  async act(id: string, rule: Rule): Promise<void> {
    await this.engine().recovered;
    await this.commit(id, rule);
  }

  private async commit(id: string, rule: Rule): Promise<void> {
    const { driver } = this.engine();
    this.tasks.commit(id, rule);
    await driver.tried(id);
  }

  /** Starts OpenCode first, so that a task is not marked as working when it cannot be. */
  async prepareToRun(
    id: string,
    action: 'start' | 'resume' | 'revise' | 'allow' | 'pull-request',
  ): Promise<TaskLoop> {
    await this.engine().recovered;
    requireAllowed(this.tasks.get(id), action);
    if (isOver(this.tasks.get(id)) || this.tasks.get(id).phase.kind === 'prepared')
      this.usage.requireRoom();
    await this.requireFolder(id);
    const { runtime } = this.ports;
    const { setup } = this.tasks.get(id);
    await requireSandbox(
      this.ports,
      setup.configUnread ? configOf(this.ports)?.sandbox : setup.sandbox,
    );
    if (action === 'start') await requireWayToDeliver(this.ports, setup);
    // The user may have just added what is missing to OpenCode's config.
    if (catalogProblem(setup, await runtime.catalog())) await runtime.refresh();
    requireInCatalog(setup, await runtime.catalog());
    return this.engine();
  }

  async requireFolder(id: string): Promise<void> {
    const problem = await this.ports.checkout.problemWith(this.ports.directory);
    if (!problem) return;
    const work = unapplied(this.tasks.get(id)).map(({ directory }) => directory);
    const where = work.length > 0 ? `The task's work is safe in ${listed(work)}. ` : '';
    throw new Refusal('not-allowed', `Nothing was done. ${where}${problem}`, {
      reason: 'folder-unusable',
      paths: work,
    });
  }

  private async useAgent(id: string, agent: string): Promise<void> {
    const catalog = await this.ports.runtime.catalog();
    const task = this.tasks.get(id);
    const profiles = { ...task.setup.profiles };
    for (const [role] of unableToEdit(catalog, profiles, playbookOf(task).roles))
      profiles[role] = { ...profiles[role], agent };
    requireInCatalog({ ...task.setup, profiles }, catalog);
    this.tasks.emit(id, { type: 'profiles-changed', profiles });
  }

  /** Shows `text` in the task's row while the work runs. */
  private async withRemark<T>(id: string, text: string, work: () => Promise<T>): Promise<T> {
    this.tasks.remark(id, { text, warning: false });
    try {
      return await work();
    } finally {
      this.tasks.remark(id, undefined);
    }
  }

  private async requireIdle(task: Task): Promise<void> {
    const { observer } = this.engine();
    let busy: boolean;
    try {
      await observer.lookOver(task.id, [coordinatorOf(task)?.ref ?? '']);
      busy = (await observer.activeConversations(task.id)).length > 0;
    } catch (error) {
      throw new Refusal(
        'not-allowed',
        `Nothing was sent, because it is not known what the task is doing. ${messageOf(error)}`,
        { reason: 'activity-unknown' },
      );
    }
    if (busy || openRequests(this.tasks.get(task.id)).length) {
      throw new Refusal(
        'not-allowed',
        'Nothing was sent: one of its conversations is still working or waits for an answer.',
      );
    }
  }
}

function isImage({ mime }: Attachment): boolean {
  return mime?.startsWith('image/') ?? false;
}

/** What the coordinator is given goes on to the later steps. */
function readersOf(task: Task, key: string | undefined): Profiles {
  const step = findStep(task, key);
  if (!step) return task.setup.profiles;
  const role = step.byCoordinator ? 'coordinator' : step.role;
  return { [role]: profileFor(task, role) };
}

function noteIn(typed = ''): string | undefined {
  return parseFields(longText('A note'), typed).trim() || undefined;
}
