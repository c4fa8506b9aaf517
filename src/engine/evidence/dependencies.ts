import { isEqual, pickBy } from 'lodash-es';
import { isLockFile, namesDependencies } from '../model/file-kinds';
import { parseManifest } from './scripts';

const dependencyTable = /^\[+[^\]\n]*(dependenc|build-system|patch|sources)/;
const dependencyList = /^[\w-]*dependencies *= *\[[^]*?\] *$/gm;

/** Whether a change to a file may call for an install. Most edits of a manifest do not. */
export function changesDependencies(file: string, before = '', after = ''): boolean {
  if (!namesDependencies(file)) return false;
  const [was, is] = [before, after].map((text) =>
    dependenciesIn(file, text.replaceAll('\r\n', '\n')),
  );
  return isLockFile(file) || !isEqual(was, is);
}

function dependenciesIn(file: string, text: string): unknown {
  if (/(^|\/)package\.json$/.test(file))
    return pickBy(parseManifest(text), (_, key) =>
      /dependencies$|^(workspaces|overrides|resolutions|pnpm)$/i.test(key),
    );
  if (!file.endsWith('.toml')) return text;
  return text
    .split(/^(?=\[)/m)
    .flatMap((table) =>
      dependencyTable.test(table) ? [table.trim()] : (table.match(dependencyList) ?? []),
    );
}
