import assert from 'node:assert/strict';
import { finish, plan, report, shell, step, write } from '../../../dev/model/moves';
import { assertShows, useCli } from '../../support/cli';

describe('taskwright schedule', () => {
  const cli = useCli();

  // The world's clock begins on Tuesday, January 1, 2030.
  for (const [options, first, second] of [
    ['--every 90m', '2030-01-01T01:30', '2030-01-01T03:00'],
    ['--monthly last --at 9pm', '2030-01-31T21:00', '2030-02-28T21:00'],
    ['--on 2099-03-14 --at noon', '2099-03-14T12:00', undefined],
    ['--at 9am --days weekends', '2030-01-05T09:00', '2030-01-06T09:00'],
  ] as const)
    it(`previews "${options}", and starts no runner for that`, async () => {
      const { when, next } = await cli.json(`schedule preview --zone utc ${options}`);
      assert.deepEqual([next[0].slice(0, 16), next[1]?.slice(0, 16)], [first, second]);
      const { stdout } = await cli.run(`schedule preview --zone utc ${options}`);
      assert.deepEqual([stdout.split('\n')[0], cli.installation.status], [when, undefined]);
    });

  it("previews a cron expression's next three times in its own zone", async () => {
    const { stdout } = await cli.run([
      'schedule',
      'preview',
      '--zone',
      'asia/tokyo',
      '--cron',
      '15 4 1 jan *',
    ]);
    assert.match(stdout, /^.*04:15.*January.*\n( {2}\w+, Jan 1.*04:15 Asia\/Tokyo.*\n){3}$/);
  });

  it('reads days as people write them, and creates the schedule paused', async () => {
    for (const [days, weekdays] of [
      ['Mon-Fri', [1, 2, 3, 4, 5]],
      ['fri - monday', [1, 5, 6, 7]],
      ['weekends, tue,', [2, 6, 7]],
    ] as const) {
      const { rule, state } = await cli.json([
        'schedule',
        'create',
        'Look',
        '--at',
        '9pm',
        '--days',
        days,
      ]);
      assert.deepEqual([state, rule.time, rule.weekdays], ['paused', '21:00', weekdays]);
    }
  });

  for (const [options, named] of [
    ['', '--every'],
    [' --monthly 3', '--at'],
    [' --every 1h --at 9am', '--at'],
    [' --every 1h --fetch', '--branch'],
    [' --every 2m', '5 minutes'],
    [' --branch mian', '"mian"'],
    [' --branch main --no-worktree', 'worktree'],
    [' --every 1h --to-branch --no-worktree', 'worktree'],
  ])
    it(`refuses "create Look${options}"`, async () => {
      const { message } = await cli.refused(`schedule create Look${options}`, 2, 'invalid');
      assertShows(message, named);
      assert.deepEqual(await cli.json('schedule list'), []);
    });

  it('edits an active schedule, and keeps what is not named', async () => {
    const { id } = await cli.json(
      'schedule create Look --title Nightly --at 3am --days mon-fri --zone utc --worktree --no-wait --max-minutes 7 --require true --start',
    );
    const before = await cli.json(`schedule show ${id}`);
    await cli.json(`schedule edit ${id} --at 4am --to-branch`);
    const { title, state, rule, options, setup } = await cli.json(`schedule show ${id}`);
    assert.deepEqual(
      [title, state, rule, options, setup],
      [
        'Nightly',
        'active',
        { ...before.rule, time: '04:00' },
        { noWait: true, toBranch: true },
        before.setup,
      ],
    );

    await cli.json(
      `schedule edit ${id} Again --every 2h --wait --no-to-branch --no-worktree --only-if-failing`,
    );
    const shown = await cli.json(`schedule show ${id}`);
    assert.deepEqual(
      [shown.goal, shown.rule.minutes, shown.options],
      ['Again', 120, { noWait: false, toBranch: false, onlyIfFailing: true }],
    );
    await cli.refused(`schedule edit ${id}`, 2, 'invalid');
  });

  it('starts no agent for a run whose checks pass, and shows that run', async () => {
    cli.play(() => finish());
    const { id } = await cli.json(
      'schedule create Look --every 2h --require true --only-if-failing',
    );
    assertShows((await cli.run(`schedule run ${id}`)).stderr, 'passed');
    const { history } = await cli.json(`schedule show ${id}`);
    assert.deepEqual([history.map(({ kind }) => kind), cli.requests], [['passed'], []]);
    assertShows((await cli.run(`schedule show ${id}`)).stdout, 'fails', 'true', 'passed');
  });

  it('starts, runs, pauses, stops and deletes a schedule', async () => {
    cli.play(() => shell('sleep 600'));
    const { stdout, stderr } = await cli.run('schedule create Look --every 1h');
    const id = stdout.trim();
    assertShows(stderr, `taskwright schedule start ${id}`);
    assertShows((await cli.run(`schedule start ${id}`)).stderr, 'taskwright runner install');
    assert.match(
      (await cli.run('schedule ls')).stdout,
      new RegExp(`^${id}\tactive\t.+\t.+\tLook\n$`),
    );
    await cli.refused(`schedule delete ${id}`, 1, 'not-allowed');

    const { pending } = await cli.json(`schedule run ${id}`);
    assert.equal((await cli.json(`show ${pending}`)).schedule, id);
    assert.equal((await cli.json(`schedule check-run ${id}`)).pending, pending);
    await cli.json(`schedule end-run ${id}`);
    await cli.json(`wait ${pending}`, 4);
    assertShows((await cli.run(`schedule show ${id}`)).stdout, `stopped\t${pending}`);
    assert.equal((await cli.json(`schedule pause ${id}`)).state, 'paused');
    assert.equal((await cli.json(`schedule stop ${id}`)).state, 'stopped');
    assert.deepEqual(
      [await cli.json(`schedule delete ${id}`), await cli.json('schedule list')],
      [{ id }, []],
    );
  });

  it("lists the user's own conversations, and follows one", async () => {
    cli.world.server.usersOwn.set('ses_mine', []);
    assert.equal((await cli.run('schedule conversations')).stdout, 'ses_mine\tses_mine\n');
    await cli.refused('schedule create Look --every 1h --follow other', 1, 'not-found');
    const { id } = await cli.json('schedule create Look --every 1h --follow ses_mine');
    const followed = async () =>
      (await cli.installation.api.schedule(id)).sources.map((each) => each.id);
    assert.deepEqual(await followed(), ['ses_mine']);
    await cli.json(`schedule edit ${id} --no-follow`);
    assert.deepEqual(await followed(), []);
  });

  it('deletes one with unapplied runs only with --discard, and otherwise names them', async () => {
    cli.play({ coordinator: [plan(step('a')), finish()], a: [write('code.js', ''), report()] });
    const { id } = await cli.json('schedule create Tidy --at 9:00 --worktree --check lint');
    const { pending } = await cli.json(`schedule run ${id}`);
    await cli.json(`wait ${pending}`);
    const { reason, message } = await cli.refused(`schedule delete ${id}`, 1, 'not-allowed');
    assert.deepEqual([reason, message.includes(pending)], ['unapplied', true]);
    assert.equal((await cli.json(`show ${pending}`)).unapplied, true);
    await cli.json(`schedule delete ${id} --discard`);
    assert.deepEqual([await cli.json('schedule list'), await cli.json('list')], [[], []]);
  });
});
