import os from 'node:os';
import { Refusal } from '../../base/errors';
import { askGit } from './git';

/** Ubuntu 22.04 has this version, which is also the first to merge with the `ort` algorithm by default. */
const oldest = '2.34';

/** Returns git's version, or refuses if git is missing or too old. */
export async function requireGit(): Promise<string> {
  const version = /\d\S*/.exec((await askGit(['--version'], os.tmpdir())) ?? '')?.[0];
  if (version && version.localeCompare(oldest, 'en', { numeric: true }) >= 0) return version;
  const found = version ? `this machine has ${version}` : 'there is no git on PATH';
  throw new Refusal('not-allowed', `Taskwright needs git ${oldest} or later, and ${found}.`, {
    reason: 'old-git',
  });
}
