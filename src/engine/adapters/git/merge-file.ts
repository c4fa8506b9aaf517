import fs from 'node:fs';
import path from 'node:path';
import { diffArrays } from 'diff';
import { chunk, isEqual, uniqWith } from 'lodash-es';
import { conflictLabels } from '../../results/state/result';
import { git, type GitFailed, splitOnNul } from './git';
import type { ObjectStore } from './objects';
import { partsOf } from './trees';

export interface MergeRule {
  /** CRLF and LF are one, and the result ends its lines as `ours` does. */
  anyLineEnding: boolean;
  /** Both sides of a conflict are kept. */
  union?: boolean;
  /** A conflict is returned, between markers. */
  markers?: boolean;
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
  { anyLineEnding, union, markers }: MergeRule,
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

  const even = texts.map((text) => (converts ? text.replaceAll('\r\n', '\n') : text));
  const byGit = await mergeTexts(objects, even, union);
  const merged = byGit?.conflicts
    ? (mergeNeighbours(even) ?? (markers ? byGit.text : undefined))
    : byGit?.text;
  if (merged === undefined) return undefined;
  const content = converts && isCrlf ? merged.replaceAll('\n', '\r\n') : merged;
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  return `${mode}:${await objects.store(Buffer.from(content, 'latin1'))}`;
}

/** The texts are ours, the base and theirs. Nothing, if one is binary. */
async function mergeTexts(
  objects: ObjectStore,
  texts: string[],
  union = false,
): Promise<{ text: string; conflicts: boolean } | undefined> {
  const folder = await fs.promises.mkdtemp(path.join(objects.repository, 'merge-'));
  try {
    const files = texts.map((text, index) => {
      const file = path.join(folder, String(index));
      fs.writeFileSync(file, text, 'latin1');
      return file;
    });
    const labels = [conflictLabels.ours, 'Before', conflictLabels.theirs].flatMap((each) => [
      '-L',
      each,
    ]);
    const args = ['merge-file', ...labels, ...(union ? ['--union'] : []), ...files];
    const status = await git(args, objects.own()).then(
      () => 0,
      (error: GitFailed) => Number(error.status),
    );
    // Up to 127, its status counts the conflicts.
    if (!(status <= 127)) return undefined;
    return { text: fs.readFileSync(path.join(folder, '0'), 'latin1'), conflicts: status > 0 };
  } finally {
    await fs.promises.rm(folder, { recursive: true });
  }
}

/** Git takes changes to neighbouring lines for a conflict. Where each side has only rewritten lines of its own, there is none. */
function mergeNeighbours(texts: string[]): string | undefined {
  const [ours = [], base = [], theirs = []] = texts.map((text) => text.split(/(?<=\n)/));
  const [one, other] = [editsOf(base, ours), editsOf(base, theirs)];
  if (!one || !other) return undefined;
  const edits = uniqWith([...one, ...other], isEqual).sort((a, b) => a.from - b.from);
  const rewrites = ({ from, to, lines }: LineEdit): boolean => to > from && lines.length > 0;
  const parts: string[][] = [];
  let last: LineEdit | undefined;
  for (const edit of edits) {
    if (last && edit.from < last.to) return undefined;
    if (edit.from === last?.to && !(rewrites(edit) && rewrites(last))) return undefined;
    parts.push(base.slice(last?.to, edit.from), edit.lines);
    last = edit;
  }
  return [...parts.flat(), ...base.slice(last?.to)].join('');
}

/** `lines` take the place of the base's from `from` up to `to`. */
interface LineEdit {
  from: number;
  to: number;
  lines: string[];
}

/** Nothing, for a file that has changed beyond recognition. */
function editsOf(base: string[], changed: string[]): LineEdit[] | undefined {
  const parts = diffArrays(base, changed, { maxEditLength: 2000 });
  const edits: LineEdit[] = [];
  let at = 0;
  for (const { added, removed, value } of parts ?? []) {
    if ((added || removed) && edits.at(-1)?.to !== at) edits.push({ from: at, to: at, lines: [] });
    if (!added) at += value.length;
    const edit = edits.at(-1);
    if (edit && added) edit.lines = edit.lines.concat(value);
    if (edit && removed) edit.to = at;
  }
  return parts && edits;
}
