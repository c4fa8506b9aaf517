import assert from 'node:assert/strict';
import { comparePageOf, hostOf } from '../../../src/engine/adapters/git/hosts';
import { GitRemotes } from '../../../src/engine/adapters/git/remotes';
import { replay } from '../../../src/engine/model/apply';
import type { Task } from '../../../src/engine/model/task';
import { titleFrom } from '../../../src/engine/model/title';
import { proposeCommit } from '../../../src/engine/results/views/commit';
import { inert } from '../../../src/engine/results/views/inert-text';
import { pullRequestBody } from '../../../src/engine/results/views/pull-request';

function finished(title: string, closing = {}): Task {
  const setup = {
    playbook: 'flexible',
    profiles: {},
    workIn: 'folder',
    requiredChecks: [],
    budget: {},
  };
  const created = { id: 'task', title, goal: title, notes: '', directory: '/work/shop', setup };
  const changes = [{ path: 'src/cart.js', from: '1', to: '2' }];
  const events = [
    { type: 'created', task: created },
    {
      type: 'files-edited',
      edit: { call: 'c', conversation: 'w', directory: '/work/shop', startedAt: 0, changes },
    },
    {
      type: 'closing-assessed',
      closing: { summary: 'It counts.', checks: [], risk: [], next: '', ...closing },
    },
    { type: 'phase-changed', phase: { kind: 'ready', accepted: [] } },
  ];
  return replay([{ at: 0, events: events as never }]);
}

describe('a proposed commit', () => {
  for (const [title, subjects, branches, message, name] of [
    ['Fix the total', ['Add a cart', 'Drop a test'], ['main'], 'Fix the total', 'fix-total'],
    [
      'Fix the total',
      ['feat(ui): add a cart', 'chore: tidy'],
      ['feat/cart'],
      'fix: total',
      'fix/total',
    ],
    [
      'Add coupons',
      ['feat: Add a cart'],
      ['feature/cart', 'bugfix/x'],
      'feat: Add coupons',
      'feature/add-coupons',
    ],
    [
      'Round prices',
      ['parser: skip tabs', 'io: close files'],
      ['sam/a', 'sam/b'],
      'cart: round prices',
      'sam/round-prices',
    ],
    [
      'API keys expire',
      ['add a cart.', 'drop a test.'],
      ['a_b'],
      'API keys expire.',
      'api_keys_expire',
    ],
    [
      'Café: “naïve” totals?',
      ['Add a cart'],
      ['cafe-naive-totals'],
      'Café: “naïve” totals?',
      'cafe-naive-totals-2',
    ],
    ['Fix the crash', ['[New] add a cart', '[Tests] drop one'], [], '[Fix] crash', 'fix-crash'],
    [
      'Add coupons',
      ['[New] add a cart', '[Tests] drop one'],
      [],
      '[New] add coupons',
      'add-coupons',
    ],
    ['???', ['Add a cart'], [], '???', 'task'],
  ] as const) {
    it(`is "${message}" on ${name}, where the log has "${subjects[0]}"`, () => {
      const commits = subjects.map((subject) => ({ subject, hasBody: false }));
      assert.deepEqual(
        proposeCommit(finished(title), { commits, branches: [...branches] }, String),
        {
          name,
          message,
        },
      );
    });
  }

  const long = 'Count the quantity of every item in the total of a shopping cart';
  for (const [title, subject, log, message] of [
    ['Totals ignore quantities', undefined, 'feat: a', 'fix: totals ignore quantities'],
    ['Add coupons', 'fix(cart)!: count quantities', 'feat: a', 'fix(cart)!: count quantities'],
    ['Totals', '"feat: add coupons."', 'Add a cart', 'Add coupons'],
    ['Totals', 'Count quantities', 'feat: a', 'fix: count quantities'],
    [`${long}, so that two mugs cost twice as much`, undefined, 'Add', long],
    [`${long} of any size`, undefined, 'Add', `${long} of any size`],
  ] as const) {
    it(`is "${message}" for the subject ${subject}`, () => {
      const task = { ...finished(title, { subject }), title: titleFrom(title) };
      const commits = [{ subject: log, hasBody: false }];
      assert.equal(proposeCommit(task, { commits, branches: [] }, String).message, message);
    });
  }

  it('loses a secret before anything else changes its characters', () => {
    const task = finished('Use Winter#2024 in CI', { summary: 'It logs in with Winter#2024.' });
    const redact = (text: string) => text.replaceAll('Winter#2024', '[hidden]');
    assert.deepEqual(proposeCommit(task, { commits: [], branches: [] }, redact), {
      name: 'use-hidden-in-ci',
      message: 'Use [hidden] in CI\n\nIt logs in with [hidden].',
    });
  });

  it('has the summary as its body where commits have bodies, and that closes nothing', () => {
    const task = finished('Count', { summary: `Fixes #12. ${'It counts. '.repeat(10)}` });
    const { message } = proposeCommit(
      task,
      {
        commits: [{ subject: 'Add', hasBody: true }],
        branches: [],
      },
      String,
    );
    assert.match(message, /^Count\n\nFixes #\u206012\. .{50,62}\n.+$/);
  });
});

describe("a pull request's body", () => {
  const env = { HOME: '/srv/people/sam', ACME_TOKEN: 'made_up*secret' };
  const remotes = new GitRemotes('/work/shop', () => ({ env, timeoutMs: 0 }));
  const bodyOf = (closing: object) =>
    pullRequestBody(
      finished('Fix it', closing),
      { redact: (text) => remotes.redact(text, ['/data/w/shop 100%']), isPrivate: () => false },
      { tip: 'tip' },
    );
  const everywhere = (text: string) => ({
    summary: text,
    risk: [{ item: 1, reason: text }],
    checks: [
      {
        command: text,
        folder: '',
        status: 'known',
        detail: text,
        failing: [text],
        required: false,
      },
    ],
    checkChanges: [{ key: 'k', subject: 'a', what: 'changed', hunks: `+${text}` }],
  });

  for (const [text, forbidden] of [
    ['Ask @sam and @acme/core', /@\w/],
    ['Closes #12, fixes acme/cart#3 and GH-4, as !5 does', /[#!]\d|GH-\d/],
    ['Resolves: https://github.com/acme/cart/issues/5', /resolves:? +http/i],
    ['&#64;sam &commat;sam', /&\\?#64|&commat/],
    ['See /data/w/shop 100%/src/a_b.js and /work/shop/x', /\/data|\/work/],
    ['In file:///data/w/shop%20100%25/src', /\/data/],
    ['In /srv/people/sam/.config, /Users/sam/x, /mnt/c/sam and C:\\Users\\sam', /sam/],
    ['Keys made_up*secret and https://me:pw@host/x', /made|pw/],
    ['Done.\n/merge\n/close', /^\/(merge|close)/m],
  ] as const) {
    it(`holds nothing like ${forbidden} of a model's text`, () => {
      const body = bodyOf(everywhere(text));
      assert.match(body, /## Known failures[^]*## Risk[^]*## Changes to the checks/);
      assert.doesNotMatch(
        body.replace(/```diff[^]*?```/, (hunk) => hunk.replaceAll('\n/', ' /')),
        forbidden,
      );
    });
  }

  it('leaves alone what only looks like a path of this machine', () => {
    const text = 'src/app/page.tsx, src/app.ts, /api/users/7, /usr/bin/env and me@example.com';
    assert.equal(
      inert(new GitRemotes('/app', () => ({ env, timeoutMs: 0 })).redact(text, [])),
      text,
    );
  });

  it('keeps a path within the project, and an address', () => {
    const summary = 'See /work/shop/src/cart.js and https://example.com/home/page';
    assert.match(bodyOf({ summary }), /> See src\/cart.js and https:\/\/example.com\/home\/page/);
  });
});

describe("a host's compare page", () => {
  for (const [remote, page] of [
    ['git@github.com:acme/cart.git', 'https://github.com/acme/cart/compare/main...fix/a?expand=1'],
    ['git@github-work:acme/cart', 'https://github.com/acme/cart/compare/main...fix/a?expand=1'],
    ['git@github-other:acme/cart', undefined],
    ['git@github.com-other:acme/cart', undefined],
    [
      'https://me:pw@github.example.com:8443/acme/cart/',
      'https://github.example.com:8443/acme/cart/compare/main...fix/a?expand=1',
    ],
    ['https://git.example.com/acme/cart', undefined],
    [
      'ssh://git@gitlab.com:22/a/b/c.git',
      'https://gitlab.com/a/b/c/-/merge_requests/new?merge_request%5Bsource_branch%5D=fix%2Fa&merge_request%5Btarget_branch%5D=main',
    ],
    [
      'git@bitbucket.org:acme/cart.git',
      'https://bitbucket.org/acme/cart/pull-requests/new?source=fix%2Fa&dest=main',
    ],
    ['../cart.git', undefined],
    ['C:/repositories/cart', undefined],
    ['file:///srv/cart.git', undefined],
  ] as const) {
    it(`for ${remote}`, async () => {
      const resolve = (name: string) =>
        Promise.resolve(name === 'github-work' ? 'ssh.github.com' : name);
      const host = await hostOf(remote, resolve);
      assert.equal(host && comparePageOf(host, { branch: 'fix/a', base: 'main' }), page);
    });
  }
});
