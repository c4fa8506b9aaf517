import type { CodeHost, HostReport } from '../../src/engine/model/code-host';
import type { Hazards } from './trees';

export type FakePull = Pick<HostReport, 'state' | 'comments'> & {
  branch: string;
  body: string;
  /** The commits on which its check fails. */
  failsAt: string[];
};

/** The site that has the repository's pull requests. It outlives a runner. */
export class FakeHost {
  readonly pulls = new Map<string, FakePull>();

  /** `pushed` has the tip of each branch on the remote. */
  constructor(private readonly pushed: Map<string, string>) {}

  /** One runner's port. */
  port(hazards: Hazards): CodeHost {
    const reach = async (address: string) => {
      await hazards.wait(100);
      if (hazards.fails()) throw new Error('The host did not answer.');
      return this.pulls.get(address)!;
    };
    return {
      open: async (branch, _to, { body }) => {
        await hazards.wait(100);
        const open = [...this.pulls].find(
          ([, each]) => each.branch === branch && each.state === 'open',
        );
        const address = open?.[0] ?? `https://host.example/acme/shop/pull/${this.pulls.size + 1}`;
        if (!open)
          this.pulls.set(address, { branch, body, state: 'open', comments: [], failsAt: [] });
        return address;
      },
      look: async (addresses) => {
        const failure = await reach(addresses[0]).then(
          () => undefined,
          (error: Error) => error,
        );
        return new Map(addresses.map((address) => [address, failure ?? this.reportOn(address)]));
      },
      failingOn: (address) => reach(address).then(() => []),
      logOf: (address) => reach(address).then(() => 'A test has failed.'),
      async reply(address, thread, text) {
        const { comments } = await reach(address);
        hazards.beforeChange();
        const own = { author: 'user', standing: 'writer', isOwn: true, kind: 'request' } as const;
        comments.push({ ...own, id: `${address} ${comments.length}`, thread, text });
      },
      async editBody(address, edit) {
        const pull = await reach(address);
        hazards.beforeChange();
        pull.body = edit(pull.body);
      },
      close() {},
    };
  }

  private reportOn(address: string): HostReport | Error {
    const pull = this.pulls.get(address);
    if (!pull) return new Error('There is no such pull request.');
    const head = this.pushed.get(pull.branch) ?? '';
    const status = pull.failsAt.includes(head) ? 'failed' : 'passed';
    return {
      ...{ state: pull.state, isDraft: false, head, base: 'main', conflicts: false },
      checks: [{ id: `test ${head}`, name: 'test', status, job: '1' }],
      comments: structuredClone(pull.comments),
    };
  }
}
