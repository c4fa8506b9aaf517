import path from 'node:path';
import { range } from 'lodash-es';
import type { ToolUse } from '../../src/demo/scripted-model';
import { splitLines } from '../../src/engine/base/line-edits';
import type { CommandOutcome, Exit } from '../../src/engine/model/evidence';
import type { Address } from '../../src/engine/model/runtime';
import { hasConflictMarkers, laneLabels, setAsideName } from '../../src/engine/model/trees';
import type { Workspace } from './workspace';

export const projectFolder = '/project';

/** The last of these does not exist until somebody writes in it. */
export const fileNames = ['code.js', 'lib.js', 'new.js'];

/** Only agents write it. */
export const testFileName = 'code.test.js';

/** Edits under different headings merge cleanly, and edits under the same one conflict. */
export const headings = range(6).map((part) => `// Part ${part}\n`);

/** Texts by file name. */
export type Texts = Map<string, string>;

export const firstTexts = (): Texts =>
  new Map(fileNames.slice(0, -1).map((name) => [name, headings.join('')]));

/** How many edits a snapshot holds. */
export const versionIn = (snapshot?: string | null) => Number(snapshot?.split('-')[1]);

export const editsIn = (text = '') =>
  splitLines(text).filter((line) => /^(user|agent) /.test(line));

const countEdits = (texts: Texts) => [...texts.values()].flatMap((text) => editsIn(text)).length;

/**
 * Working folders in memory. Each edit adds a line that no other edit has, so a line can be followed
 * through every merge. A folder's version is its number of edits. The shell knows `sleep N` and `exit N`.
 */
export class FakeFolders implements Workspace {
  readonly commands: { command: string; exit: Exit; files: number }[] = [];
  /** How a command ends on the files of a version. */
  outcomeOf: (command: string, files: number, isCrowded?: boolean) => CommandOutcome = (
    command,
  ) => ({
    exit: Number(/^exit (\d+)/.exec(command)?.[1] ?? 0),
    output: '',
  });
  /** The files whose new contents wait in a temporary file. */
  readonly staged = new Set<string>();
  /** The user's files that have unsaved text in a window, by full path. */
  readonly unsaved = new Set<string>();
  private readonly folders = new Map([[projectFolder, firstTexts()]]);
  private readonly snapshotIds = new Map<string, string>();
  private readonly snapshots = new Map<string, Texts>();
  private edits = 0;

  constructor(private readonly wait: (ms: number) => Promise<void>) {}

  fileOf(directory: string, use?: ToolUse) {
    return `${directory}/${[...fileNames, testFileName].find((name) => name === use?.args?.filePath) ?? fileNames[0]}`;
  }

  read(directory: string, use: ToolUse) {
    return this.textsIn(directory).get(path.basename(this.fileOf(directory, use))) ?? '';
  }

  async run(command: string, { directory }: Address, signal: AbortSignal) {
    const files = this.versionOf(directory);
    const outcome = this.outcomeOf(command, files);
    await this.wait(Number(/^sleep (\d+)/.exec(command)?.[1] ?? 0) * 1000);
    if (!signal.aborted) this.commands.push({ command, exit: outcome.exit, files });
    return outcome;
  }

  /** The agents of every two working folders share a heading, so that some edits merge and some conflict. */
  edit(directory: string, use: ToolUse) {
    const part =
      1 + (Math.ceil([...this.folders.keys()].indexOf(directory) / 2) % (headings.length - 1));
    const name = path.basename(this.fileOf(directory, use));
    // A step settles the conflicts of its lane by keeping both sides.
    const texts = this.textsIn(directory);
    texts.delete(setAsideName(name));
    if (hasConflictMarkers(texts.get(name) ?? '', laneLabels))
      texts.set(name, texts.get(name)!.replace(/^[<=>]{7}.*\n/gm, ''));
    this.addLine(directory, name, part, 'agent');
  }

  /** Returns the line that the user has added. By default it conflicts with no agent's. */
  userEdits(name = fileNames[0], part = 0) {
    return this.addLine(projectFolder, name, part, 'user');
  }

  textsIn(directory = projectFolder): Texts {
    if (!this.folders.has(directory)) this.folders.set(directory, firstTexts());
    return this.folders.get(directory)!;
  }

  versionOf(directory = projectFolder) {
    return countEdits(this.textsIn(directory));
  }

  snapshotOf(directory = projectFolder) {
    return this.snapshotOfTexts(this.textsIn(directory));
  }

  snapshotOfTexts(texts: Texts) {
    const key = JSON.stringify([...texts].sort());
    const id = this.snapshotIds.get(key) ?? `files-${countEdits(texts)}-${this.snapshots.size}`;
    this.snapshotIds.set(key, id);
    if (!this.snapshots.has(id)) this.snapshots.set(id, new Map(texts));
    return id;
  }

  /** A snapshot that a stored journal names, and that was never taken here, has the first files. */
  textsOf(snapshot: string) {
    return this.snapshots.get(snapshot) ?? firstTexts();
  }

  fill(directory: string, texts: Texts) {
    this.folders.set(directory, new Map(texts));
  }

  private addLine(directory: string, name: string, part: number, author: 'user' | 'agent') {
    const texts = this.textsIn(directory);
    const line = `${author} ${++this.edits}\n`;
    const text = texts.get(name) ?? headings.join('');
    texts.set(name, text.replace(headings[part], headings[part] + line));
    return line;
  }
}
