import fs from 'node:fs';
import path from 'node:path';
import { repository } from '../paths.mjs';
import { installedVersion, npm } from '../run.mjs';

/** Until this has run, a script may import only Node's own modules. */
export function installDependencies() {
  const { packages } = JSON.parse(
    fs.readFileSync(path.join(repository, 'package-lock.json'), 'utf8'),
  );
  const current = Object.entries(packages).every(
    ([folder, { version, optional, devOptional }]) =>
      folder === '' ||
      optional ||
      devOptional ||
      installedVersion(path.join(repository, folder)) === version,
  );
  if (current) return;
  console.log('Installing dependencies…');
  npm(['ci', '--include=dev'], repository);
}
