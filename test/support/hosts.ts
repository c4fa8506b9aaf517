import type { Forge } from '../../dev/hosts/forge';
import { standInForGitHub } from '../../dev/hosts/github';
import { standInForGitLab } from '../../dev/hosts/gitlab';
import { cast, finish, fixCart, type Line, plan, report, step } from '../../dev/model/moves';
import type { Script } from '../../src/demo/scripted-model';
import { oneStep, useResults } from './results';

export const standIns = { GitHub: standInForGitHub, GitLab: standInForGitLab };
export const hostNames = Object.keys(standIns) as (keyof typeof standIns)[];

/** A coordinator that has a step do `moves` in a later round, and gives each comment the same reply. */
export function meetsComments(moves: Line[], { reply = 'It is changed.', ...more } = {}): Script {
  return (request) => {
    if (request.role === 'worker') return cast({ worker: [...moves, report()] })(request);
    const prompt = request.prompts.findLast((each) => each.includes('<comment number=')) ?? '';
    const outcome = moves.length > 0 ? 'done' : 'answered';
    const comments = [...prompt.matchAll(/<comment number="(\d+)">/g)].map(([, number]) => ({
      comment: Number(number),
      outcome,
      reply,
    }));
    const opens = moves.length > 0 && request.prompts.at(-1)?.includes('asks for changes');
    return opens ? plan(step(`again-${request.prompts.length}`)) : finish({ comments, ...more });
  };
}

/** `useResults` with an origin on a stand-in host, which the real `gh` or `glab` talks to. */
export function useHost(name: keyof typeof standIns) {
  const t = Object.assign(useResults(), {
    forge: undefined as unknown as Forge,
    async commit(task: string, more = {}) {
      const { name, message } = await t.h.api.previewCommit(task, more);
      await t.act({ kind: 'commit', task, name, message, ...more });
    },
    async push(task: string, options: { base?: string; [more: string]: unknown } = {}) {
      const { tip, title } = await t.h.api.previewPullRequest(task, options.base);
      return t.act({ kind: 'pull-request', task, tip, title, ...options });
    },
    /** A Ready task whose branch has a pull request, which it follows unless `options` say otherwise. */
    async opened({
      script = oneStep(fixCart),
      draft = {},
      branch = 'fix',
      ...options
    }: Record<string, any> = {}) {
      const task = await t.ready(script, draft);
      await t.commit(task, { name: branch });
      await t.push(task, { follows: true, ...options });
      return { task, pull: t.forge.pulls.at(-1)! };
    },
    /** Acts once, and gives the task when nothing more happens to it. */
    async sync(task: string, move?: 'update' | 'checks' | 'review' | 'comments') {
      const outcome = await t.act({ kind: 'sync', task, move });
      return { outcome, ...(await t.rested(task)) };
    },
    /** What the coordinator was told last about a review. */
    told: () =>
      t.h.model.requests
        .flatMap(({ role, prompts }) => (role === 'coordinator' ? prompts : []))
        .findLast((prompt) => prompt.includes('<comment number=')) ?? '',
  });
  beforeEach(async () => {
    t.forge = await standIns[name](t.h.sandbox);
    Object.assign(t.h.sandbox.env, t.forge.env(t.h.sandbox.env.PATH));
    await t.h.reopen();
  });
  afterEach(() => t.forge.close());
  return t;
}
