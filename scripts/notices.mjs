import fs from 'node:fs';
import path from 'node:path';
import { repository } from '../dev/paths.mjs';

/** The licences of the packages that some bundled files came from. */
export function thirdPartyNotices(inputs) {
  const folders = inputs.flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  const notices = [...new Set(folders)]
    .sort()
    .map((folder) => notice(path.join(repository, folder)));
  return (
    ['Taskwright includes these packages.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`) + '\n'
  );
}

function notice(folder) {
  const read = (file) => fs.readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
  return [`${name} ${version} (${license ?? 'no licence stated'})`, ...files.map(read)].join(
    '\n\n',
  );
}
