import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openRunner } from '../../src/engine/api/client';
import { useFlow } from '../support/flow';
import { dist, terminalIn } from '../support/terminal';

describe("an editor with the variables of VS Code's snap", () => {
  let snap: string;
  const flow = useFlow(() => 'No task is started.', {
    async prepare({ env, folder }) {
      snap = path.join(env.HOME, 'snap', 'code');
      const data = path.join(snap, '9', '.local', 'share');
      const home = path.join(data, 'taskwright');
      const earlier = openRunner({
        dist,
        home,
        env,
        folder,
        kind: 'terminal',
        preferences: () => ({}),
      });
      await earlier.project.act({ kind: 'create-task', draft: { goal: 'From the snap' } });
      await earlier.stop();
      await earlier.project.close();
      Object.assign(env, {
        XDG_DATA_HOME: data,
        XDG_DATA_HOME_VSCODE_SNAP_ORIG: env.XDG_DATA_HOME,
      });
      return {};
    },
  });

  it("shows an earlier release's task, and shares its tasks with a terminal outside the snap", async () => {
    await flow.window.row('From the snap').waitFor();
    await flow.openForm('From the editor');
    await flow.button('Create').click();
    await flow.window.row('From the editor').waitFor();
    assert.equal(fs.existsSync(path.join(snap, '9/.local/share/taskwright')), false);

    const env = { XDG_DATA_HOME: undefined, XDG_DATA_HOME_VSCODE_SNAP_ORIG: undefined };
    const rows = await terminalIn(flow.sandbox).json(['list'], 0, { env });
    assert.deepEqual(rows.map(({ title }) => title).sort(), ['From the editor', 'From the snap']);
  });
});
