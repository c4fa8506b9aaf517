import { isEqual, pickBy } from 'lodash-es';
import { parseManifest } from './scripts';

/** Whether a change to a manifest or a lock file may call for an install. Most edits of a package.json do not. */
export function changesDependencies(file: string, before = '{}', after = '{}'): boolean {
  if (!/(^|\/)package\.json$/.test(file)) return true;
  const [was, is] = [before, after].map((text) =>
    pickBy(parseManifest(text), (_, key) =>
      /dependencies$|^(workspaces|overrides|resolutions|pnpm)$/i.test(key),
    ),
  );
  return !isEqual(was, is);
}
