import assert from 'node:assert/strict';
import { undoSnap } from '../../../src/engine/api/snap';

describe("The environment of VS Code's snap", () => {
  const inSnap = '/home/me/snap/code/227/.local/share';

  it('gets its originals back, and loses the variables that had none', () => {
    const env = {
      HOME: '/home/me',
      XDG_DATA_HOME: inSnap,
      XDG_DATA_HOME_VSCODE_SNAP_ORIG: '/data',
      XDG_DATA_DIRS: `${inSnap}:/usr/share`,
      XDG_DATA_DIRS_VSCODE_SNAP_ORIG: '/usr/share',
      GDK_BACKEND: 'wayland',
      GDK_BACKEND_VSCODE_SNAP_ORIG: '',
    };
    assert.deepEqual(undoSnap(env), {
      HOME: '/home/me',
      XDG_DATA_HOME: '/data',
      XDG_DATA_DIRS: '/usr/share',
    });
  });

  it("keeps a path that the shell's profile has set since", () => {
    const env = { XDG_DATA_HOME: '/home/me/data', XDG_DATA_HOME_VSCODE_SNAP_ORIG: '' };
    assert.deepEqual(undoSnap(env), { XDG_DATA_HOME: '/home/me/data' });
  });

  it("loses the snap's data folder if no original was kept, or the original is the snap's too", () => {
    for (const more of [{}, { XDG_DATA_HOME_VSCODE_SNAP_ORIG: inSnap.replace('227', '226') }])
      assert.deepEqual(undoSnap({ XDG_DATA_HOME: inSnap, ...more }), {});
  });

  it('is not mistaken for that of another snap, which may be unable to write elsewhere', () => {
    const XDG_DATA_HOME = '/home/me/snap/shell/3/.local/share';
    assert.deepEqual(undoSnap({ XDG_DATA_HOME }), { XDG_DATA_HOME });
  });
});
