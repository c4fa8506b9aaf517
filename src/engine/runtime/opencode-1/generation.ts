import type { Generation } from '../generation';
import { OpenCode1 } from './adapter';

export const openCode1: Generation = {
  major: 1,
  oldestMinor: 19,
  serveArgs: ['serve'],
  env: (password) => ({ OPENCODE_SERVER_USERNAME: 'opencode', OPENCODE_SERVER_PASSWORD: password }),
  attachArgs: (url, { id, directory }) => ['attach', url, '--session', id, '--dir', directory],
  loginArgs: ['auth', 'login'],
  depthKey: ['subagent_depth'],
  interruptPath: ({ id }) => `/session/${id}/abort`,
  connect: (endpoint, { directory }) => new OpenCode1(endpoint, directory),
};
