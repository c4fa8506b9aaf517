import { createHash } from 'node:crypto';
import { Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import { shorten } from '../../base/prose';
import { worksApart } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import type { Catalog } from '../../model/runtime';
import { isOverIn } from '../../model/state';
import type { Origin, Task } from '../../model/task';
import { applicable } from '../../results/state/worktrees';
import { attachmentsAndQuotesIn, type Draft, draftsOfList, resolveDraft } from '../rules/drafts';
import { sourcesOf } from './project-checks';
import { playbookFinder } from './repository';
import { requirePossible } from './starting-point';
import type { TaskStore } from './store';

/** Repeating an `id` gives the same task. `catalog` is given only when OpenCode is already running. */
export interface CreationOptions {
  id?: string;
  origin?: Origin;
  catalog?: Catalog;
}

/** Turns drafts into tasks, without starting OpenCode. */
export class TaskMaker {
  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
  ) {}

  one(draft: unknown, options: CreationOptions): Task {
    return this.prepare(draft, options)();
  }

  /** Makes a task for each item of the goal. None is made unless all can be. */
  several(list: unknown, { id = this.ports.newId(), catalog }: CreationOptions): Task[] {
    const creators = draftsOfList(list).map((draft, index) => {
      const own = createHash('sha256').update(`${id} ${index}`).digest('hex').slice(0, 12);
      return this.prepare(this.inWorktree(draft), { id: own, catalog });
    });
    return creators.map((make) => make());
  }

  /** Makes the task of an MCP client. Whatever the defaults say, its result waits for the user's review. */
  forClient(
    draft: Draft,
    { client, start, ...options }: CreationOptions & { client?: string; start?: boolean },
  ): Task {
    const { ports, tasks } = this;
    if (tasks.summary(options.id ?? ''))
      throw new Refusal('conflict', 'A task has that id already.');
    if (!ports.worktrees.hasGit())
      throw new Refusal(
        'not-allowed',
        'No task was created. Its result must wait for review in a git worktree, and this folder is not in a git repository.',
        { reason: 'needs-git' },
      );
    // The coordinator of such a playbook runs in the user's own folder.
    if (worksApart(playbookFinder(ports)(draft.playbook)))
      throw new Refusal(
        'not-allowed',
        'No task was created. Only the user can start that playbook, because it does not work in a single worktree.',
      );
    const open = tasks
      .summaries()
      .filter(({ handedOver, state }) => handedOver && !isOverIn(state));
    if (open.length >= limits.handedOverTasks)
      throw new Refusal(
        'not-allowed',
        `No task was created, because this folder already has ${open.length} unfinished tasks from MCP clients, which is the limit.`,
        { reason: 'too-many-tasks' },
      );
    const origin = { kind: 'mcp', client: client && shorten(client, 60), starts: start } as const;
    return this.one({ ...draft, workIn: 'worktree', whenReady: 'keep' }, { ...options, origin });
  }

  /** A playbook that works apart makes worktrees of its own. */
  private inWorktree(draft: Draft): Draft {
    const playbook = playbookFinder(this.ports)(draft.playbook);
    return { ...draft, workIn: worksApart(playbook) ? undefined : 'worktree' };
  }

  private prepare(draft: unknown, options: CreationOptions): () => Task {
    const { ports, tasks } = this;
    const { id = ports.newId(), origin, catalog } = options;
    const earlier = origin?.kind === 'follow-up' ? tasks.find(origin.task) : undefined;
    const workIn = earlier && applicable(earlier).length > 0 ? 'worktree' : undefined;
    const resolved = resolveDraft(draft, sourcesOf(ports, { workIn }));
    const { attachments: files, quotes } = attachmentsAndQuotesIn(draft);
    requirePossible(resolved.setup, ports, catalog);
    return () => {
      const attachments = tasks.summary(id) ? [] : ports.attachments.copy(id, files, []);
      return tasks.create({
        ...{ ...resolved, id, origin },
        ...(quotes.length > 0 && { quotes }),
        ...(attachments.length > 0 && { attachments }),
      });
    };
  }
}
