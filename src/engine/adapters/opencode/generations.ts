import type { Generation } from './adapter';

const openCode1: Generation = {
  major: 1,
  oldestMinor: 19,
  serveArgs: ['serve'],
  env: (password) => ({ OPENCODE_SERVER_USERNAME: 'opencode', OPENCODE_SERVER_PASSWORD: password }),
  attachArgs: (url, { id, directory }) => ['attach', url, '--session', id, '--dir', directory],
  loginArgs: ['auth', 'login'],
  depthKey: ['subagent_depth'],
  needsShortModelList: true,
  interruptPath: ({ id }) => `/session/${id}/abort`,
};

const openCode2: Generation = {
  major: 2,
  oldestMinor: 2,
  serveArgs: ['serve', '--stdio'],
  // The user's background service resumes every unfinished turn in its own database, even a live one.
  // This one is in OpenCode's data folder and serves all projects, so that one login is enough.
  env: (password) => ({ OPENCODE_PASSWORD: password, OPENCODE_DB: 'taskwright.db' }),
  attachArgs: (url, { id }) => ['--server', url, '--session', id],
  loginArgs: ['auth', 'login', '--standalone'],
  depthKey: ['experimental', 'subagent_depth'],
  needsShortModelList: false,
  interruptPath: ({ id }) => `/api/session/${id}/interrupt`,
};

export const generations: Generation[] = [openCode1, openCode2];
