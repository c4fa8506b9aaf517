import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';
import { once } from 'lodash-es';
import type { Sandbox } from '../dev/sandbox';
import { openCodeBinary } from '../dev/install/opencode.mjs';
import { savedModelsFile } from '../src/engine/adapters/opencode/model-list';

/**
 * On a machine with a network, OpenCode 1 downloads the list of all models and saves it. The sandbox
 * has no network, so it is given the copy of that list which is built into the program.
 */
export function saveModelList({ env }: Sandbox) {
  fs.mkdirSync(path.dirname(savedModelsFile(env)), { recursive: true });
  fs.writeFileSync(savedModelsFile(env), builtInList());
}

const builtInList = once(() => {
  const program = fs.readFileSync(openCodeBinary(1), 'latin1');
  const end = program.indexOf('}}}}>"u"?void 0:') + '}}}}'.length;
  const literal = program.slice(program.lastIndexOf('typeof{', end) + 'typeof'.length, end);
  if (!literal) throw new Error('The list of models was not found in this build of OpenCode 1.');
  return JSON.stringify(vm.runInNewContext(`(${literal})`));
});
