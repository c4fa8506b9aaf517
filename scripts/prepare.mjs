// npm runs this before it packs the command line, and when it installs that from a git URL.

import fs from 'node:fs';
import path from 'node:path';
import { repository } from '../dev/paths.mjs';
import { runScript } from './run-script.mjs';

runScript('build.mjs');

// For a global install from git, npm first links its temporary clone into place by mistake. It would
// then unpack through that link, delete the clone, and leave a command that leads nowhere.
const { npm_config_global: global, npm_config_global_prefix: prefix = '' } = process.env;
const place = path.join(
  prefix,
  process.platform === 'win32' ? '' : 'lib',
  'node_modules',
  'taskwright',
);
const isClone = global === 'true' && path.basename(repository).startsWith('git-clone');
if (isClone && fs.existsSync(place) && fs.realpathSync(place) === fs.realpathSync(repository)) {
  fs.unlinkSync(place);
  fs.mkdirSync(place);
}
