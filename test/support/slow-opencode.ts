import fs from 'node:fs';
import path from 'node:path';
import { until } from '../../dev/wait';
import type { Machine } from './terminal';

/** Makes OpenCode's next start wait until `open` is called. */
export async function holdOpenCode(m: Machine) {
  const folder = fs.mkdtempSync(path.join(m.sandbox.root, 'slow-'));
  const [slow, begun, go] = ['opencode', 'begun', 'go'].map((each) => path.join(folder, each));
  fs.writeFileSync(
    slow,
    `#!/bin/sh\ntouch '${begun}'\nuntil [ -e '${go}' ]; do sleep 0.1; done\nexec '${m.sandbox.binary}' "$@"\n`,
    { mode: 0o700 },
  );
  await m.closeClients();
  await m.run(['config', 'opencode.path', slow]);
  await m.run(['runner', 'stop']);
  return {
    begun: () => until(() => fs.existsSync(begun)),
    open: () => fs.writeFileSync(go, ''),
  };
}
