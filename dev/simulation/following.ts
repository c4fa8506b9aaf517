// What people do with a task's pull request, and what must hold whatever they do.

import assert from 'node:assert/strict';
import { uniq } from 'lodash-es';
import type { Action, Invariant, Sim } from './parts';

/** Something happens to an open pull request, and a runner may be told to look at once. */
export const onTheHost: Action = {
  name: 'act on a pull request',
  weight: 1,
  run(sim) {
    const { host, pushed } = sim.world.repository;
    const [address, pull] =
      sim.pick([...host.pulls].filter(([, each]) => each.state === 'open')) ?? [];
    const task = sim.tasks().find(({ branch }) => branch?.pullRequest === address);
    if (!pull || !task) return;
    const id = `${address} ${pull.comments.length}`;
    const standing = sim.pick(['writer', 'writer', 'other'] as const);
    const happening = sim.pick([
      'check',
      'check',
      'comment',
      'comment',
      'merged',
      'closed',
    ] as const);
    if (happening === 'check') pull.failsAt.push(pushed.get(pull.branch)!);
    else if (happening !== 'comment') pull.state = happening;
    else
      pull.comments.push({
        id,
        thread: id,
        author: standing,
        standing,
        isOwn: false,
        kind: 'request',
        text: `From ${standing}.`,
      });
    sim.click('sync', task.id, () => sim.world.api.act({ kind: 'sync', task: task.id }));
  },
};

export const followingInvariants: Invariant[] = [
  {
    name: 'A host starts a round only with consent, for a check or a writer, and nothing is handled twice',
    watch: (sim: Sim) => ({
      onEvent(event, { rounds, pullRequest }) {
        if (event.type === 'pull-request-changed' && event.pullRequest.seen)
          sim.seen.add(`a pull request ${event.pullRequest.seen.state}`);
        if (event.type !== 'round-begun' || !event.round.forHost) return;
        assert.notEqual(pullRequest?.followedSince, undefined);
        const comments = rounds.flatMap((round) =>
          round.kind === 'changes' ? round.comments : [],
        );
        const keys = comments.flatMap(({ host }) => host?.keys ?? []);
        assert.deepEqual(keys, uniq(keys));
        assert.ok(comments.every(({ text }) => !text.includes('From other.')));
        for (const { host } of comments) if (host) sim.seen.add(`a round for a ${host.kind}`);
      },
      afterStep() {
        for (const { comments } of sim.world.repository.host.pulls.values()) {
          const threads = comments.filter(({ isOwn }) => isOwn).map(({ thread }) => thread);
          if (threads.length > 0) sim.seen.add('a reply on a pull request');
          assert.deepEqual(threads, uniq(threads));
        }
      },
    }),
  },
];
