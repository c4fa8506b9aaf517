import assert from 'node:assert/strict';
import { headings } from '../../../dev/fake/folders';
import { finish, plan, report, step, write } from '../../../dev/model/moves';
import { hasConflictMarkers } from '../../../src/engine/model/trees';
import { assertShows, useCli } from '../../support/cli';

describe('Taking a result further from the command line', () => {
  const cli = useCli();
  let id: string;
  const code = () => cli.world.folders.textsIn().get('code.js')!;

  beforeEach(async () => {
    cli.play({ coordinator: [plan(step('a')), finish()], a: [write('code.js', ''), report()] });
    ({ id } = await cli.json('run Add code --worktree --check lint'));
  });

  it('rechecks and applies in one command, with no model, when the merge is clean', async () => {
    const line = cli.world.folders.userEdits();
    cli.requests.length = 0;
    assert.equal((await cli.json(`apply ${id} --update`)).unapplied, false);
    assertShows(code(), line, 'agent');
    assert.deepEqual([cli.requests, cli.world.folders.commands.at(-1)?.files], [[], 2]);
  });

  describe('with a conflict', () => {
    let before: string;
    beforeEach(() => {
      for (const part of headings.keys()) cli.world.folders.userEdits('code.js', part);
      before = code();
    });

    it('applies nothing, and names the file and both ways on', async () => {
      const { stderr } = await cli.run(`apply ${id}`);
      assertShows(stderr, 'code.js', `taskwright update ${id}`, `taskwright apply ${id} --by-hand`);
      await cli.refused(`apply ${id}`, 1, 'merge-conflict');
      assert.equal(code(), before);
    });

    it("drops none of the user's lines from a merge by hand until that is confirmed", async () => {
      await cli.json(`apply ${id} --by-hand`, 3);
      for (const options of ['--abort', '--continue --theirs code.js'])
        await cli.refused(`apply ${id} ${options}`, 3, 'needs-user');
      const { reason, paths } = await cli.refused(`apply ${id} --continue`, 1, 'merge-conflict');
      assert.deepEqual(
        [reason, paths, hasConflictMarkers(code())],
        ['markers-left', ['code.js'], true],
      );
      await cli.json(`apply ${id} --abort --yes`);
      assert.equal(code(), before);
    });

    it('names the conflicts when a task is shown during its merge by hand', async () => {
      await cli.json(`apply ${id} --by-hand`, 3);
      const { stdout, stderr } = await cli.run(`show ${id}`);
      assertShows(stdout + stderr, 'code.js:', `apply ${id} --continue`, `apply ${id} --abort`);
    });

    it('finishes a merge by hand with one side, and shows the checks on it', async () => {
      await cli.json(`apply ${id} --by-hand`, 3);
      const { status, stderr } = await cli.run(`apply ${id} --continue --mine code.js`);
      assert.deepEqual([status, code()], [0, before]);
      assertShows(stderr, 'lint');
    });
  });

  it('runs the checks on a branch by the command that it recommends', async () => {
    cli.world.folders.userEdits('lib.js');
    await cli.json(`update ${id}`);
    const { stdout, stderr } = await cli.run(`commit ${id} -b fix --include none`);
    assert.equal(stdout, 'fix\n');
    assertShows(stderr, `taskwright commit ${id} --check`);
    const { branch } = await cli.json(`commit ${id} --check`);
    assert.deepEqual(
      branch.checks.map(({ command, outcome }) => [command, outcome]),
      [['lint', 'passed']],
    );
  });

  it('pushes only once that is confirmed', async () => {
    await cli.json(`commit ${id} -b fix`);
    const { pushed } = cli.world.repository;
    await cli.refused(`pr ${id}`, 3, 'needs-user');
    await cli.refused(`pr ${id}`, 1, 'not-allowed', { answers: [false] });
    assert.equal(pushed.size, 0);
    const { outcome } = await cli.json(`pr ${id}`, 0, { answers: [true] });
    assert.deepEqual([outcome.kind, [...pushed.keys()]], ['created', ['fix']]);
  });
});
