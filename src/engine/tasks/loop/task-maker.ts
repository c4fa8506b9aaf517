import { createHash } from 'node:crypto';
import { worksApart } from '../../model/playbook';
import type { Ports } from '../../model/ports';
import type { Catalog } from '../../model/runtime';
import type { Origin, Task } from '../../model/task';
import { applicable } from '../../results/state/worktrees';
import { attachmentsAndQuotesIn, draftsOfList, resolveDraft } from '../rules/drafts';
import { sourcesOf } from './project-checks';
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
    const { findPlaybook } = sourcesOf(this.ports, {});
    const creators = draftsOfList(list).map((draft, index) => {
      const workIn = worksApart(findPlaybook(draft.playbook)) ? undefined : 'worktree';
      const own = createHash('sha256').update(`${id} ${index}`).digest('hex').slice(0, 12);
      return this.prepare({ ...draft, workIn }, { id: own, catalog });
    });
    return creators.map((make) => make());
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
