// Unpacks an archive of test/fixtures: a user's folder with the store that an earlier release wrote for it.

import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { storeFolder } from '../../src/engine/api/client';

/**
 * Puts the user's folder at `root/<name>`, and the store below `root/<home>`. Both name each other
 * by absolute paths, which are changed from where they were frozen. All else stays as it was written.
 */
export function thaw(archive: string, root: string, home: string, name = 'project') {
  const input = fs.readFileSync(path.join(__dirname, '..', 'fixtures', archive));
  execFileSync('tar', ['-xzf', '-'], { cwd: root, input });
  const frozenAt = fs.readFileSync(path.join(root, 'frozen-at'), 'utf8');
  const folder = path.join(root, name);
  const store = storeFolder(path.join(root, home), folder);
  const frozenKey = path.basename(storeFolder(home, `${frozenAt}/${name}`));
  fs.renameSync(path.join(path.dirname(store), frozenKey), store);

  const forwardRoot = root.replaceAll(path.sep, '/');
  for (const top of [store, path.join(root, 'project', '.git')])
    for (const file of fs.readdirSync(top, { recursive: true, encoding: 'utf8' })) {
      if (!/(\.journal|\.git|gitdir|alternates)$/.test(file)) continue;
      const text = fs
        .readFileSync(path.join(top, file), 'utf8')
        .replaceAll(frozenAt, forwardRoot)
        .replaceAll(`projects/${frozenKey}`, `projects/${path.basename(store)}`);
      fs.writeFileSync(path.join(top, file), withChecksums(text));
    }
  return { folder, store };
}

function withChecksums(journal: string) {
  return journal.replace(
    /^[0-9a-f]{8} (\{.*)$/gm,
    (_, json: string) => `${createHash('sha256').update(json).digest('hex').slice(0, 8)} ${json}`,
  );
}

/** Every file below a folder, by its path. */
export function contentsOf(folder: string) {
  const files = fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
  return Object.fromEntries(files.map((file) => [file, fs.readFileSync(file, 'base64')]));
}
