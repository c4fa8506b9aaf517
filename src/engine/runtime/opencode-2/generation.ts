import type { Generation } from '../generation';
import { OpenCode2 } from './adapter';

export const openCode2: Generation = {
  major: 2,
  oldestMinor: 2,
  serveArgs: ['serve', '--stdio'],
  // The user's background service resumes every unfinished turn in its own database, even a live one.
  // This one is in OpenCode's data folder and serves all projects, so that one login is enough.
  env: (password) => ({ OPENCODE_PASSWORD: password, OPENCODE_DB: 'taskwright.db' }),
  attachArgs: (url, { id }) => ['--server', url, '--session', id],
  loginArgs: ['auth', 'login', '--standalone'],
  depthKey: ['experimental', 'subagent_depth'],
  interruptPath: ({ id }) => `/api/session/${id}/interrupt`,
  connect: (endpoint, site) => new OpenCode2(endpoint, site),
};
