import fs from 'node:fs';
import path from 'node:path';
import { gatedCommand } from './opencode';
import type { Machine } from './terminal';

/** Makes OpenCode's next start wait until `open` is called. */
export async function holdOpenCode(m: Machine) {
  const gate = gatedCommand(m, 'opencode-start');
  const slow = path.join(m.sandbox.root, 'slow-opencode');
  const script = `#!/bin/sh\n${gate.command}\nexec '${m.sandbox.binary}' "$@"\n`;
  fs.writeFileSync(slow, script, { mode: 0o700 });
  await m.closeClients();
  await m.run(['config', 'opencode.path', slow]);
  await m.run(['runner', 'stop']);
  return gate;
}
