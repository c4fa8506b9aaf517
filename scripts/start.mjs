import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { installDependencies } from '../dev/install/dependencies.mjs';
import { runScript } from './run-script.mjs';

const [given, ...extra] = process.argv.slice(2);
// npm runs scripts in the repository, and remembers where the user was.
const folder = given && path.resolve(process.env.INIT_CWD ?? '.', given);
if (
  extra.length > 0 ||
  (folder && !fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
) {
  if (extra.length === 0) console.error(`${folder} is not a folder.`);
  console.error('Use `npm start` for the sample, or `npm start -- <folder>` for your own project.');
  process.exit(2);
}

installDependencies();
runScript('package.mjs');
await import('../dev/typescript.mjs');
await createRequire(import.meta.url)('./start/main.ts').start(folder);
