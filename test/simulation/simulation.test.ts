import assert from 'node:assert/strict';
import { difference } from 'lodash-es';
import { fileNames, projectFolder } from '../../dev/fake/folders';
import { runSeed } from '../../dev/simulation/simulation';

/** The seeds must reach each of these, or the invariants about it would hold without being tried. */
const situations = [
  ...['careful', 'compare', 'debug', 'deliver', 'explore'].map((each) => `Ready under ${each}`),
  ...['accepted', 'known', 'passed'].map((each) => `Ready with its tests ${each}`),
  ...['tested', 'reviewed', 'none'].map((each) => `Ready and ${each}`),
  ...['starting', 'without-change', 'with-change'].map((each) => `a run on the ${each} files`),
  ...['old', 'new'].map((each) => `a flaky test, ${each}`),
  'a baseline reused',
  'a narrowed control run',
  'a check crowded out',
  'the parts of a change tried',
  'a comparison judged',
  ...[
    'by apply',
    'by commit',
    'by push',
    'with a recheck',
    'held up by conflict',
    'held up by unsaved',
  ].map((each) => `an arrival ${each}`),
  ...['beside another', 'with a conflict', 'brought up to date', 'parked'].map(
    (each) => `a lane ${each}`,
  ),
  'a queued task',
  ...['outage', 'limit', 'silence'].map((each) => `a wait for a provider: ${each}`),
  'sleep during work',
  'a permission denied',
  'a denial allowed',
  'a question declined',
  'a write allowed',
  ...['applied', 'applied by hand', 'discarded', 'landed'].map((each) => `a result ${each}`),
  ...['apply', 'undo', 'redo', 'merge-by-hand', 'cancel-merge', 'commit'].flatMap((operation) => [
    `${operation} not interrupted`,
    `${operation} rolled-back`,
  ]),
  ...['a round for a check', 'a round for a review', 'a reply on a pull request'],
  ...['merged', 'closed'].map((each) => `a pull request ${each}`),
  'land rolled-back',
  ...['apply', 'undo', 'push'].map((operation) => `${operation} finished`),
];

describe('The engine under random plans, actions and faults', () => {
  it('keeps its invariants and settles, for seeds 1 to 500', async () => {
    const seen = new Set<string>();
    for (let seed = 1; seed <= 500; seed++) {
      const failure = await runSeed(seed, { seen });
      assert.ok(!failure, `${failure}\nSee it with: npm run simulate -- --seed ${seed}`);
    }
    const leaveUnsaved = ({ folders }) =>
      fileNames.forEach((name) => folders.unsaved.add(`${projectFolder}/${name}`));
    for (let seed = 1; seed <= 60; seed++)
      assert.equal(await runSeed(seed, { seen, prepare: leaveUnsaved }), undefined);
    assert.deepEqual(difference(situations, [...seen]), []);
  });
});
