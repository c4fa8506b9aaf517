import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { uniq } from 'lodash-es';
import type { StoredVersion } from '../../model/trees';
import { renameNow, replaceFileNow } from '../renaming';
import { namesIn, readFile } from '../system';
import { git, gitBytes, type GitOptions } from './git';

/**
 * The private repository's objects, named by SHA-1. It holds every tree itself, and may lack a blob
 * that one of the user's repositories has lent. Its objects are loose, one to a file, except for
 * the folders of a large project's first commit.
 */
export class ObjectStore {
  private created?: Promise<void>;
  /** An empty folder of objects whose alternates are the lenders. */
  private readonly lent: string;

  constructor(readonly repository: string) {
    this.lent = path.join(repository, 'lent');
  }

  ready(): Promise<void> {
    return (this.created ??= this.create().catch((error: unknown) => {
      this.created = undefined;
      throw error;
    }));
  }

  /** The user's own config is left out, since a setting such as `core.ignoreStat` would hide changes. */
  own(env: Record<string, string> = {}): GitOptions {
    const config = {
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: path.join(this.repository, 'no-config'),
      GIT_CONFIG_PARAMETERS: '',
      GIT_CONFIG_COUNT: '0',
    };
    return { cwd: this.repository, env: { GIT_DIR: this.repository, ...config, ...env } };
  }

  /** Only for reading: git does not write an object that it finds in a lender. */
  withLent(env: Record<string, string> = {}): GitOptions {
    return this.own({ GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(this.lent), ...env });
  }

  addLender(objects: string): void {
    const file = path.join(this.lent, 'info', 'alternates');
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const known = fs.readFileSync(file, { encoding: 'utf8', flag: 'a+' }).split('\n');
    if (known.includes(JSON.stringify(objects))) return;
    // A worktree lends only for as long as it exists.
    const present = known.filter((line) => line && fs.existsSync(JSON.parse(line) as string));
    replaceFileNow(file, lines([...present, JSON.stringify(objects)]));
  }

  /** Copies the objects that are only lent, so that the user's `git gc` cannot take them. */
  async keep(hashes: string[]): Promise<void> {
    const lacking = uniq(hashes).filter((hash) => !fs.existsSync(this.fileOf(hash)));
    const lent = await this.present(lacking, this.withLent());
    if (lent.length === 0) return;
    const pack = await gitBytes(['pack-objects', '--quiet', '--stdout', '--window=0'], {
      ...this.withLent(),
      input: lines(lent),
    });
    await git(['unpack-objects', '-q'], { ...this.own(), input: pack });
  }

  /**
   * Copies the folders of a lent commit into one pack, which is ten times as quick as a file for
   * each. Later commits share most of their folders with the first, so there is only ever one pack.
   */
  async keepFoldersOf(commit: string): Promise<void> {
    const packs = path.join(this.repository, 'objects', 'pack');
    if (namesIn(packs).some((name) => name.endsWith('.idx'))) return;
    const list = ['rev-list', '--objects', '--no-object-names', '--filter=blob:none'];
    const input = await gitBytes([...list, `${commit}^{tree}`], this.withLent());
    await git(['pack-objects', '--quiet', '--window=0', path.join(packs, 'pack')], {
      ...this.withLent(),
      input,
    });
  }

  /** The sizes of some blobs, in their order. A blob that no lender has at hand gives NaN. */
  async sizesOf(hashes: string[]): Promise<number[]> {
    const args = ['cat-file', '--buffer', '--batch-check=%(objectsize)'];
    const output = await git(args, { ...this.withLent(), input: lines(hashes) });
    return output.split('\n').map(Number);
  }

  /** Writes a loose object as git does, since a process for each file would be too slow. */
  store(content: Buffer, type = 'blob'): string {
    const hash = hashOf(content, type);
    const file = this.fileOf(hash);
    if (fs.existsSync(file)) return hash;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(
      `${file}.new`,
      deflateSync(Buffer.concat([headerOf(content, type), content]), { level: 1 }),
    );
    renameNow(`${file}.new`, file);
    return hash;
  }

  storeFile({ mode, content }: { mode: string; content: Buffer }): StoredVersion {
    return `${mode}:${this.store(content)}` as StoredVersion;
  }

  storeCommit(tree: string, message: string, parent?: string): string {
    const people = ['author', 'committer'].map((role) => `${role} Taskwright <> 0 +0000`);
    const fields = [`tree ${tree}`, ...(parent ? [`parent ${parent}`] : []), ...people];
    return this.store(Buffer.from(lines([...fields, '', message])), 'commit');
  }

  /** The result lacks the objects that neither this repository nor a lender has. */
  async read(hashes: string[]): Promise<Map<string, Buffer>> {
    const own = new Map<string, Buffer>();
    const others: string[] = [];
    for (const hash of uniq(hashes)) {
      const content = this.readLoose(hash);
      if (content) own.set(hash, content);
      else others.push(hash);
    }
    if (others.length === 0) return own;
    await this.ready();
    return new Map([...own, ...(await readObjects(others, this.withLent()))]);
  }

  /** The files of the objects that none of `roots` leads to. */
  async unreachable(roots: string[]): Promise<string[]> {
    await this.ready();
    const listing = await git(
      ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', '--stdin'],
      { ...this.own(), input: lines(await this.present(roots, this.own())) },
    );
    const needed = new Set(listing.split('\n').map((hash) => this.fileOf(hash)));
    const objects = path.join(this.repository, 'objects');
    const names = await fs.promises.readdir(objects, { recursive: true });
    return names
      .filter((name) => /^[\da-f]{2}[\\/][\da-f]{38}(\.new)?$|tmp_obj_/.test(name))
      .map((name) => path.join(objects, name))
      .filter((file) => !needed.has(file));
  }

  dropIndexes(): void {
    for (const name of namesIn(this.repository).filter((each) => each.includes('index-')))
      fs.rmSync(path.join(this.repository, name));
  }

  /** Git takes several times as long over a loose object, which it opens and maps more than once. */
  private readLoose(hash: string): Buffer | undefined {
    try {
      const object = inflateSync(fs.readFileSync(this.fileOf(hash)));
      // A copy, because a slice would keep zlib's whole output chunk alive.
      return Buffer.from(object.subarray(object.indexOf(0) + 1));
    } catch {
      return undefined;
    }
  }

  private async present(hashes: string[], options: GitOptions): Promise<string[]> {
    if (hashes.length === 0) return [];
    const input = lines(hashes);
    const output = await git(['cat-file', '--batch-check=%(objectname)'], { ...options, input });
    return output.split('\n').filter((line) => /^[\da-f]+$/.test(line));
  }

  private fileOf(hash: string): string {
    return path.join(this.repository, 'objects', hash.slice(0, 2), hash.slice(2));
  }

  private async create(): Promise<void> {
    const attributes = path.join(this.repository, 'info', 'attributes');
    fs.mkdirSync(this.lent, { recursive: true });
    if (fs.existsSync(attributes)) return this.switchToSha1();
    fs.mkdirSync(path.dirname(attributes), { recursive: true });
    await git(['init', '--bare', '--quiet', '--template=', '--object-format=sha1'], this.own());
    // This file outranks every .gitattributes, so bytes are stored as they are.
    fs.writeFileSync(attributes, '* -text -eol -filter -ident -working-tree-encoding\n');
  }

  /** A store of format 2 took the user's default hash. The files that it holds under SHA-256 names stay readable. */
  private async switchToSha1(): Promise<void> {
    if (!readFile(this.repository, 'config')?.includes('sha256')) return;
    this.dropIndexes();
    await git(['config', '--unset', 'extensions.objectFormat'], this.own());
  }
}

export function hashOf(content: Buffer, type = 'blob'): string {
  return createHash('sha1').update(headerOf(content, type)).update(content).digest('hex');
}

/** Reads any number of objects with one process. The result lacks those that the repository lacks. */
export async function readObjects(
  hashes: string[],
  options: GitOptions,
): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (hashes.length === 0) return contents;
  const input = lines(uniq(hashes));
  const output = await gitBytes(['cat-file', '--batch', '--buffer'], { ...options, input });
  for (let at = 0; at < output.length;) {
    const start = output.indexOf('\n', at) + 1;
    const [hash = '', , size] = output.toString('latin1', at, start - 1).split(' ');
    if (size) contents.set(hash, output.subarray(start, start + Number(size)));
    at = size ? start + Number(size) + 1 : start;
  }
  return contents;
}

function headerOf(content: Buffer, type: string): Buffer {
  return Buffer.from(`${type} ${content.length}\0`);
}

function lines(hashes: string[]): string {
  return hashes.map((hash) => `${hash}\n`).join('');
}
