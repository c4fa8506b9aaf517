import fs from 'node:fs';
import path from 'node:path';
import { chunk } from 'lodash-es';
import { git, gitBytes, splitOnNul } from './git';
import type { ObjectStore } from './objects';
import { partsOf } from './trees';

export interface MergeRule {
  /** CRLF and LF are one, and the result ends its lines as `ours` does. */
  anyLineEnding: boolean;
  /** Both sides of a conflict are kept. */
  union?: boolean;
}

/** What the user's attributes and `core.autocrlf` say of some files, for those of which they say anything. */
export async function mergeRulesIn(
  folder: string,
  files: string[],
): Promise<Map<string, MergeRule>> {
  const ask = (args: string[], input?: string): Promise<string> =>
    git(args, { cwd: folder, input }).catch(() => '');
  const autocrlf = await ask(['config', '--type=bool-or-str', 'core.autocrlf']);
  const attributes = await ask(
    ['check-attr', '-z', '--stdin', 'merge', 'text', 'eol'],
    files.map((file) => `${file}\0`).join(''),
  );
  const rules = new Map<string, MergeRule>();
  for (const [file = '', , merge, , , text, , , eol] of chunk(splitOnNul(attributes), 9)) {
    const converted =
      text !== 'unspecified' || eol !== 'unspecified' || /true|input/.test(autocrlf);
    const rule = { anyLineEnding: converted && text !== 'unset', union: merge === 'union' };
    if (rule.anyLineEnding || rule.union) rules.set(file, rule);
  }
  return rules;
}

/** Nothing, for a conflict or for what is not a text file. */
export async function mergeVersions(
  objects: ObjectStore,
  versions: Record<'ours' | 'base' | 'theirs', string>,
  { anyLineEnding, union }: MergeRule,
): Promise<string | undefined> {
  const [ours, base, theirs] = [
    partsOf(versions.ours),
    partsOf(versions.base),
    partsOf(versions.theirs),
  ];
  const sides = [ours, base, theirs];
  if (!sides.every(({ mode }) => mode.startsWith('100'))) return undefined;
  const texts: string[] = [];
  for (const { hash } of sides) texts.push((await objects.read(hash)).toString('latin1'));
  // A file that mixes its endings is merged as it is, so that no line of it changes unasked.
  const isCrlf = texts[0]?.includes('\r\n');
  const converts = anyLineEnding && !(isCrlf && /(?<!\r)\n/.test(texts[0] ?? ''));

  const folder = await fs.promises.mkdtemp(path.join(objects.repository, 'merge-'));
  try {
    const files = texts.map((text, index) => {
      const file = path.join(folder, String(index));
      fs.writeFileSync(file, converts ? text.replaceAll('\r\n', '\n') : text, 'latin1');
      return file;
    });
    const args = ['merge-file', '--stdout', ...(union ? ['--union'] : []), ...files];
    const merged = (await gitBytes(args, objects.own()).catch(() => undefined))?.toString('latin1');
    if (merged === undefined) return undefined;
    const content = converts && isCrlf ? merged.replaceAll('\n', '\r\n') : merged;
    const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
    return `${mode}:${await objects.store(Buffer.from(content, 'latin1'))}`;
  } finally {
    await fs.promises.rm(folder, { recursive: true });
  }
}
