import assert from 'node:assert/strict';
import { settingDefaults } from '../../../src/engine/model/settings';
import { KeptPreferences } from '../../../src/engine/runner/preferences';
import { useScratchFolder } from '../../support/scratch-folder';

describe('A setting from `taskwright config`', () => {
  const scratch = useScratchFolder();
  /** Each call stands for a new runner, which a client gives its preferences. */
  const limitAfter = (preferences: object) => {
    const kept = new KeptPreferences(scratch.root, scratch.folder, assert.ifError);
    kept.take(preferences);
    return kept.settings.monthlyLimit();
  };
  const config = (monthlyLimit: number) =>
    limitAfter({ settings: { monthlyLimit }, configured: { monthlyLimit } });
  const editor = (changed = {}) => limitAfter({ settings: { ...settingDefaults, ...changed } });

  it("outlasts an editor's default, and gives way to a value that is set there", () => {
    assert.deepEqual(
      [config(20), editor(), editor({ monthlyLimit: 5 }), editor()],
      [20, 20, 5, 20],
    );
  });

  it('can be set back to the default', () => {
    assert.deepEqual([config(20), config(0), editor()], [20, 0, 0]);
  });

  it("is not made up from an editor's earlier value", () => {
    assert.deepEqual([editor({ monthlyLimit: 5 }), editor()], [5, 0]);
  });
});
