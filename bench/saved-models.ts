import fs from 'node:fs';
import vm from 'node:vm';
import type { Sandbox } from '../dev/sandbox';
import { openCodeBinary } from '../dev/install/opencode.mjs';
import { savedModelsFile } from '../src/engine/adapters/opencode/v1/model-list';
import { writeJson } from '../src/engine/adapters/system';

/**
 * On a machine with a network, OpenCode 1 downloads the list of all models and saves it. The sandbox
 * has no network, so it is given the copy of that list which is built into the program.
 */
export function saveModelList({ env }: Sandbox) {
  const binary = openCodeBinary(1);
  const extracted = `${binary}.models.json`;
  if (!fs.existsSync(extracted)) writeJson(extracted, builtInList(binary));
  fs.cpSync(extracted, savedModelsFile(env));
}

function builtInList(binary: string): unknown {
  const program = fs.readFileSync(binary);
  const end = program.indexOf('}}}}>"u"?void 0:');
  if (end < 0) throw new Error('The list of models was not found in this build of OpenCode 1.');
  const start = program.lastIndexOf('typeof{', end) + 'typeof'.length;
  return vm.runInNewContext(`(${program.toString('utf8', start, end + '}}}}'.length)})`);
}
