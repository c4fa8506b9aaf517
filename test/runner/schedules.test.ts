import assert from 'node:assert/strict';
import { waitFor } from '../../dev/wait';
import { shellIn } from '../support/results';
import { useMachine } from '../support/terminal';

describe('taskwright schedule', () => {
  const m = useMachine();
  const schedule = (line: string, ...more: string[]) => ['schedule', ...line.split(' '), ...more];

  it('previews each kind of rule, and starts no runner for that', async () => {
    const whens = [];
    for (const rule of [
      '--every 90m',
      '--monthly last --at 9pm',
      '--on 2099-03-14 --at noon',
      '--at 9am --days weekends',
    ])
      whens.push((await m.json(schedule(`preview --zone utc ${rule}`))).when);
    assert.deepEqual(whens, [
      'Every 90 minutes',
      'Every month on its last day at 21:00 (UTC)',
      'Once, on Sat, Mar 14, 2099 at 12:00 (UTC)',
      'Sat, Sun at 09:00 (UTC)',
    ]);
    const { stdout } = await m.run(schedule('preview --zone asia/tokyo --cron', '15 4 1 jan *'));
    assert.match(
      stdout,
      /^At 04:15, on day 1 of the month, only in January .*\n( {2}\w+, Jan 1.*04:15 Asia\/Tokyo\n){3}$/,
    );
    assert.deepEqual(m.runners(), []);
  });

  for (const [line, reason] of [
    ['create Look', /Say when it should run/],
    ['create Look --monthly 3', /Give the time too/],
    ['create Look --every 1h --at 9am', /cannot be used with/],
    ['create Look --every 1h --fetch', /goes with --branch/],
    ['create Look --every 2m', /at most once in 5 minutes/],
    ['create Look --branch mian', /no branch "mian"/],
    ['create Look --every 1h --to-branch', /work in a worktree/],
  ] as const) {
    it(`refuses "${line}"`, async () => {
      const { status, stderr } = await m.run(schedule(line));
      assert.deepEqual([status, await m.json(schedule('list'))], [2, []]);
      assert.match(stderr, reason);
    });
  }

  it('edits an active schedule, and keeps what is not named', async () => {
    const { id } = await m.json(
      schedule(
        'create Look --title Nightly --at 3am --days mon-fri --zone utc --worktree --no-wait --max-minutes 7 --require true --start',
      ),
    );
    const { project } = m.client();
    const before = await project.schedule(id);
    await m.json(schedule(`edit ${id} --at 4am --to-branch`));
    const { title, phase, when, options, setup } = await project.schedule(id);
    assert.deepEqual(
      [title, phase, when, options, setup],
      [
        'Nightly',
        'active',
        'Mon, Tue, Wed, Thu, Fri at 04:00 (UTC)',
        { noWait: true, toBranch: true },
        before.setup,
      ],
    );

    await m.json(
      schedule(`edit ${id} Again --every 2h --wait --no-to-branch --no-worktree --only-if-failing`),
    );
    const shown = await m.json(schedule(`show ${id}`));
    assert.deepEqual(
      [shown.goal, shown.when, shown.options],
      ['Again', 'Every 2 hours', { noWait: false, toBranch: false, onlyIfFailing: true }],
    );
    assert.match(
      (await m.run(schedule(`run ${id}`))).stderr,
      /checks passed, so no agent was started/,
    );
    assert.match(
      (await m.run(schedule(`show ${id}`))).stdout,
      /only if a check fails[^]*checks passed/,
    );
    assert.deepEqual(m.model.requests, []);
    assert.match((await m.run(schedule(`edit ${id}`))).stderr, /Name what to change/);
    await m.json(schedule(`stop ${id}`));
  });

  it('sees a branch move while a script asks every few seconds', async () => {
    const { id } = await m.json(
      schedule('create Look --branch main --require true --only-if-failing --start'),
    );
    shellIn(m.sandbox)('git commit -q --allow-empty -m Later');
    // Each pause is long enough for a runner with no client to hand over to another.
    await waitFor(
      'its checks to pass',
      async () => (await m.json(schedule(`show ${id}`))).history[0]?.kind === 'passed',
      170_000,
      6000,
    );
    await m.json(schedule(`stop ${id}`));
  });
});
