import type { Failure } from '../engine/api/errors';

const install =
  'Install it from https://opencode.ai/docs/, or name it with: taskwright config opencode.path <program>';
const readLog = 'See why with: taskwright runner log';

const remedies: Partial<Record<Failure['code'], string>> = {
  'not-installed': install,
  'unsupported-version': install,
  'failed-to-start': readLog,
  'plugin-not-loaded': readLog,
  'runner-lost': readLog,
  'no-model': 'Sign in with: taskwright sign-in',
  'limit-reached': 'Lift the limit for this month with: taskwright usage --lift',
  untrusted: 'If you trust this folder, add --trust.',
};

export function remedyFor(code: Failure['code']): string | undefined {
  return remedies[code];
}
