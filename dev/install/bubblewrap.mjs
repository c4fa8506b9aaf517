import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { tools } from '../paths.mjs';
import { installFromConda } from './conda.mjs';

/** The tests run their commands in the real sandbox, and fail without one. A test's PATH ends with .tools/bin. */
export function installBubblewrap() {
  const target = path.join(tools, 'bin', 'bwrap');
  if (process.platform !== 'linux' || which.sync('bwrap', { nothrow: true })) return;
  if (fs.existsSync(target)) return;
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.symlinkSync(installFromConda('bubblewrap', 'bwrap'), target);
}
