import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { executable, tools } from '../paths.mjs';
import { installPackages } from '../run.mjs';

/** OpenCode downloads `rg` unless it is on PATH. A sandbox's PATH ends with .tools/bin. */
export function installRipgrep() {
  const target = path.join(tools, 'bin', executable('rg'));
  const found = which.sync('rg', { nothrow: true }) ?? (fs.existsSync(target) ? target : undefined);
  if (found) return found;

  console.log('Installing ripgrep…');
  const home = path.join(tools, 'ripgrep');
  const name = `@vscode/ripgrep-${process.platform}-${process.arch}`;
  installPackages(home, { dependencies: { [name]: '1.18.0' } });
  fs.cpSync(path.join(home, 'node_modules', name, 'bin', executable('rg')), target);
  fs.chmodSync(target, 0o755);
  return target;
}
