// The one merge. Apply, an update, Undo and a commit all come down to git's merge of three trees.

import { groupBy, partition } from 'lodash-es';
import { mergeLines, withLineEndingsOf } from '../../base/line-edits';
import {
  type Change,
  type Conflict,
  type Labels,
  type Files,
  isStored,
  type Merge,
  type StoredVersion,
} from '../../model/trees';
import { mergeCommits, type MergedCommits, type Pair } from './merge-commits';
import type { MergeRules } from './merge-rules';
import type { ObjectStore } from './objects';
import { treeWith } from './tree-editing';
import type { TreeStore } from './tree-store';
import { modes, partsOf, versionFrom } from './versions';

const sides = ['base', 'ours', 'theirs'] as const;
type Side = (typeof sides)[number];
type Sides = { path: string } & Record<Side, StoredVersion | null>;

interface Terms {
  around?: { base: string; ours: string };
  rules?: MergeRules;
  labels: Labels;
}

/** Paths here are names in a tree, and `around` holds trees. */
export async function mergeChanges(
  store: TreeStore,
  changes: Change[],
  ourFiles: Files,
  { around, rules, labels }: Terms,
): Promise<Merge> {
  const [stored, unstored] = partition(
    changes.map(({ path, from, to }) => {
      const ours = ourFiles.get(path) ?? null;
      // A file may be removed even though we have changed its mode.
      const isSame = !to && ours && from && partsOf(ours).hash === partsOf(from).hash;
      return { path, base: isSame ? ours : from, ours, theirs: to };
    }),
    (file): file is Sides => sides.every((side) => isStored(file[side])),
  );
  const files = await withOurLineEndings(store.objects, stored, (file) =>
    rules ? rules.converted.has(file.path) : isContested(file),
  );
  // A new file may belong in a folder that we have renamed, or clash with one that we have made.
  const mayMove = around && around.base !== around.ours && files.some(({ base }) => !base);
  const merge =
    mayMove || files.some(isContested)
      ? await mergeTrees(store, files, { ourFiles, around, rules, labels })
      : takeTheirs(files);
  const unmergeable = unstored.filter(({ ours, theirs }) => ours !== theirs);
  merge.conflicts.push(...unmergeable.map((file) => ({ ...file, kind: 'whole' as const })));
  return merge;
}

function isContested({ base, ours, theirs }: Sides): boolean {
  return ours !== base && ours !== theirs && base !== theirs;
}

function takeTheirs(files: Sides[]): Merge {
  const changes = files
    .filter(({ base, ours, theirs }) => theirs !== base && theirs !== ours)
    .map(({ path, ours, theirs }) => ({ path, from: ours, to: theirs }));
  return { changes, conflicts: [] };
}

/** Gives the other two sides of some files our line endings, so that those are no difference. */
async function withOurLineEndings(
  objects: ObjectStore,
  files: Sides[],
  isWanted: (file: Sides) => boolean,
): Promise<Sides[]> {
  const wanted = new Set(files.filter((file) => file.ours && file.theirs && isWanted(file)));
  const textOf = await readTexts(
    objects,
    [...wanted].flatMap((file) => sides.map((side) => file[side])),
  );
  return files.map((file) => {
    const ours = wanted.has(file) ? textOf(file.ours) : undefined;
    if (ours === undefined) return file;
    const convert = (version: StoredVersion | null): StoredVersion | null => {
      const text = textOf(version);
      const converted = text && withLineEndingsOf(ours, text);
      return version && converted && converted !== text
        ? storeText(objects, converted, version)
        : version;
    };
    return { ...file, base: convert(file.base), theirs: convert(file.theirs) };
  });
}

async function mergeTrees(
  store: TreeStore,
  files: Sides[],
  { ourFiles, around, rules, labels }: Terms & { ourFiles: Files },
): Promise<Merge> {
  const { objects } = store;
  const versionsOn = (side: Side): Files => new Map(files.map((file) => [file.path, file[side]]));
  const [base, ours, theirs] = await Promise.all([
    treeWith(objects, around?.base, versionsOn('base')),
    treeWith(objects, around?.ours, new Map([...ourFiles].filter(([, each]) => isStored(each)))),
    treeWith(objects, around?.base, versionsOn('theirs')),
  ]);
  // Git merges only commits.
  const ancestor = objects.storeCommit(base, 'Base');
  const commits = {
    ours: objects.storeCommit(ours, 'Ours', ancestor),
    theirs: objects.storeCommit(theirs, 'Theirs', ancestor),
  };
  const merge = await mergeCommits(objects, commits, rules?.union ?? []);
  const changes = new Map(
    (await store.diff(ours, merge.tree)).map((change) => [change.path, change]),
  );

  const clashes = clashesIn(merge);
  const marked = clashes.map(({ path }) => changes.get(path)?.to ?? null);
  const textOf = await readTexts(objects, [
    ...marked,
    ...clashes.flatMap((each) => sides.map((side) => each[side])),
  ]);
  const conflicts: Conflict[] = [];
  for (const [index, clash] of clashes.entries()) {
    const [baseText = '', ourText, theirText] = sides.map((side) => textOf(clash[side]));
    const like = marked[index] ?? clash.ours;
    if (!like || ourText === undefined || theirText === undefined) {
      // With one side missing, git's stages follow a rename, and say nothing of what is at this path.
      conflicts.push({
        ...(files.find(({ path }) => path === clash.path) ?? clash),
        kind: 'whole',
      });
      continue;
    }
    const merged = mergeLines(baseText, ourText, theirText);
    const text = merged ?? relabel(textOf(like) ?? '', merge.names, labels);
    const from = changes.has(clash.path) ? (changes.get(clash.path)?.from ?? null) : clash.ours;
    changes.set(clash.path, { path: clash.path, from, to: storeText(objects, text, like) });
    if (merged === undefined) conflicts.push({ ...clash, kind: 'lines' });
  }
  return { changes: [...changes.values()].filter(({ from, to }) => from !== to), conflicts };
}

function clashesIn({ unmerged, names }: MergedCommits): Sides[] {
  const displaced = new RegExp(`~(${names.ours}|${names.theirs})$`);
  const byName = groupBy(unmerged, (entry) =>
    entry.slice(entry.indexOf('\t') + 1).replace(displaced, ''),
  );
  return Object.entries(byName).map(([path, stages]) => {
    const clash: Sides = { path, base: null, ours: null, theirs: null };
    for (const [mode, hash, stage] of stages.map((entry) => entry.split(/[ \t]/)))
      clash[sides[Number(stage) - 1] ?? 'base'] = versionFrom(mode, hash);
    return clash;
  });
}

function relabel(text: string, { ours, theirs }: Pair, labels: Labels): string {
  const label = (name: string): RegExp => new RegExp(`(?<=^[<>]{7,} )${name}.*`, 'gm');
  return text.replace(label(ours), labels.ours).replace(label(theirs), labels.theirs);
}

/** The texts have one character for each byte. A link or a binary file has no text. */
async function readTexts(
  objects: ObjectStore,
  versions: (StoredVersion | null)[],
): Promise<(version: StoredVersion | null) => string | undefined> {
  const hashOf = (version: StoredVersion | null): string[] =>
    version && !version.startsWith(modes.link) ? [partsOf(version).hash] : [];
  const contents = await objects.read(versions.flatMap(hashOf));
  return (version) => {
    const content = contents.get(hashOf(version)[0] ?? '');
    return content?.subarray(0, 8000).includes(0) ? undefined : content?.toString('latin1');
  };
}

function storeText(objects: ObjectStore, text: string, like: StoredVersion): StoredVersion {
  return objects.storeFile({ mode: partsOf(like).mode, content: Buffer.from(text, 'latin1') });
}
