import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { tools } from '../paths.mjs';
import { run } from '../run.mjs';

/** The tests judge PowerShell commands against the real thing. Returns its path. */
export function installPowerShell() {
  const home = path.join(tools, 'powershell');
  const target = path.join(home, 'bin', 'pwsh');
  const found = which.sync('pwsh', { nothrow: true }) ?? (fs.existsSync(target) && target);
  if (found) return found;

  const installer = ['micromamba', 'conda'].find((name) => which.sync(name, { nothrow: true }));
  if (!installer)
    throw new Error(
      'The tests need PowerShell. Put `pwsh` on PATH, or `micromamba` to install it.',
    );
  console.log('Installing PowerShell…');
  run(installer, ['create', '--quiet', '--yes', '-p', home, '-c', 'conda-forge', 'powershell']);
  return target;
}
