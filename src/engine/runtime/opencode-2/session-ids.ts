// Only its id proves a conversation to be ours: a subagent inherits its parent's metadata and rules.
const prefix = 'ses_taskwright_';

export function sessionIdFor(ref: string): string {
  return prefix + ref;
}

export function refOf(sessionId: string): string | undefined {
  return sessionId.startsWith(prefix) ? sessionId.slice(prefix.length) : undefined;
}
