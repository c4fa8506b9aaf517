import assert from 'node:assert/strict';
import { World } from '../../../../dev/fake/world';
import { cast, finish, type Line, shell, write } from '../../../../dev/model/moves';

describe('The snapshots around an edit', () => {
  /** Returns, for each snapshot while the first turn's actions ran, whether it scanned all files. */
  async function scansFor(workIn: string, ...moves: Line[]) {
    const world = new World().open();
    const { trees } = world.project.ports;
    const take = trees.take.bind(trees);
    const scans: boolean[] = [];
    let isCounting = false;
    trees.take = (directory, written, since) => {
      if (isCounting) scans.push(since === undefined);
      return take(directory, written, since);
    };
    const counting = (on: boolean, move: Line) => () => ((isCounting = on), move);
    const coordinator = [
      shell('ls'),
      counting(true, moves[0]),
      ...moves.slice(1),
      counting(false, [shell('npm test'), finish()]),
    ];
    await world.reach(await world.start(cast({ coordinator }), { workIn }), 'ready');
    return scans;
  }
  const edit = write('code.js', '');

  it('scan nothing in a worktree, while those around a command do', async () => {
    assert.deepEqual(await scansFor('worktree', edit, shell('ls'), edit), [
      false,
      false,
      true,
      true,
      false,
      false,
    ]);
  });

  it("scan all files in the user's folder, where others write too", async () => {
    assert.deepEqual(await scansFor('folder', edit), [true, true]);
  });
});
