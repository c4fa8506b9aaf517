import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { Refusal } from '../../base/errors';
import { batchFile } from './batch-file';

const signature = 'Written by Taskwright: Install Command Line.';

/** Writes a `taskwright` that runs `script`, in a folder of the user's that is on PATH if there is one. */
export async function writeLauncher(
  node: string,
  script: string,
  env: NodeJS.ProcessEnv,
): Promise<{ file: string; onPath: boolean }> {
  const user = env.HOME || os.homedir();
  const windows = process.platform === 'win32';
  const usual = path.join(user, windows ? 'AppData/Local/Microsoft/WindowsApps' : '.local/bin');
  const searched = (env.PATH ?? env.Path ?? '')
    .split(path.delimiter)
    .map((each) => path.resolve(each));
  const found = [usual, path.join(user, 'bin')].find((folder) => searched.includes(folder));
  const file = path.join(found ?? usual, windows ? 'taskwright.cmd' : 'taskwright');
  if (fs.existsSync(file) && !fs.readFileSync(file, 'utf8').includes(signature))
    throw new Refusal(
      'conflict',
      `${file} is there already, and was not written by this command. Remove it first, or keep using it.`,
    );

  const quoted = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;
  const content = windows
    ? batchFile(
        {
          comment: signature,
          words: [node, script],
          variables: { ELECTRON_RUN_AS_NODE: '1' },
          tail: '%*',
        },
        env,
      )
    : // An editor's own Node goes with its next update.
      `#!/bin/sh\n# ${signature}\nnode=${quoted(node)}\n[ -x "$node" ] || node=node\nELECTRON_RUN_AS_NODE=1 exec "$node" ${quoted(script)} "$@"\n`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  await writeFileAtomic(file, content, { mode: 0o755 });
  return { file, onPath: found !== undefined };
}
