import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { tools } from '../paths.mjs';
import { run } from '../run.mjs';

/** The tests judge PowerShell commands against the real thing. */
export const installPowerShell = () => installFromConda('powershell', 'pwsh');

/** It checks the workflow in the docs. */
export const installActionlint = () => installFromConda('actionlint', 'actionlint');

/** The tests open and follow pull requests with these two, on stand-ins for the hosts. */
export const installGh = () => installFromConda('gh', 'gh');

export const installGlab = () => installFromConda('glab', 'glab');

/** The tests complete a command line in each of these. */
export const installShell = (/** @type {'zsh' | 'fish'} */ shell) => installFromConda(shell, shell);

/** Returns the program's path: conda-forge's, by default only if there is none on PATH. */
export function installFromConda(name, program, { unlessOnPath = true } = {}) {
  const home = path.join(tools, name.replace('=', '-'));
  const target = path.join(home, 'bin', program);
  const found =
    (unlessOnPath && which.sync(program, { nothrow: true })) || (fs.existsSync(target) && target);
  if (found) return found;

  const installer = ['micromamba', 'conda'].find((each) => which.sync(each, { nothrow: true }));
  if (!installer)
    throw new Error(
      `The tests need \`${program}\`. Put it on PATH, or \`micromamba\` to install it.`,
    );
  console.log(`Installing ${name}…`);
  run(installer, ['create', '--quiet', '--yes', '-p', home, '-c', 'conda-forge', name]);
  return target;
}
