// VS Code's snap points some variables into its own folders, and extensions and terminals inherit them.
// One is XDG_DATA_HOME, by which Taskwright finds its tasks and OpenCode its login.

const originalSuffix = '_VSCODE_SNAP_ORIG';

/** The snaps that start their editor with VS Code's script, as folders of `~/snap`. */
export const editorSnaps = /^(code|code-insiders|codium)(_\w+)?$/;

/** Matches a path in what was Taskwright's home in a snap. */
export const inSnapHome = /\/snap\/[^/]+\/[^/]+\/\.local\/share\/taskwright\//;

/** What must change for an environment to be the user's own again. Null removes a variable. */
export function snapCorrections(env: NodeJS.ProcessEnv): Record<string, string | null> {
  const corrections: Record<string, string | null> = {};
  for (const [key, original] of Object.entries(env)) {
    if (!key.endsWith(originalSuffix)) continue;
    const name = key.slice(0, -originalSuffix.length);
    const value = env[name] ?? '';
    // A path that leads elsewhere was set afterwards, as by the shell's profile.
    const isUsersOwn = value.startsWith('/') && !value.includes('/snap/');
    if (!isUsersOwn) corrections[name] = original || null;
    corrections[key] = null;
  }
  // Some revisions keep no original, and an editor that another one started keeps that one's folder.
  const { XDG_DATA_HOME: data } = { ...env, ...corrections };
  const [, snap = ''] = /\/snap\/([^/]+)\/[^/]+\/\.local\/share$/.exec(data ?? '') ?? [];
  if (editorSnaps.test(snap)) corrections.XDG_DATA_HOME = null;
  return corrections;
}

/** Changes `env` itself, and returns it. */
export function undoSnap(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  for (const [name, value] of Object.entries(snapCorrections(env))) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
  return env;
}
