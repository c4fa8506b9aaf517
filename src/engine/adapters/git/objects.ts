import fs from 'node:fs';
import path from 'node:path';
import { uniq } from 'lodash-es';
import { git, gitBytes, type GitOptions } from './git';

/**
 * The private repository's objects. It holds every tree itself, and may lack a blob that one of the
 * user's repositories has lent. All that it holds is loose, one file an object.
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
      GIT_CONFIG_PARAMETERS: "'core.longpaths=true'",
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
    const line = `${JSON.stringify(objects)}\n`;
    if (!fs.readFileSync(file, { encoding: 'utf8', flag: 'a+' }).includes(line))
      fs.appendFileSync(file, line);
  }

  /** Copies those that are only lent, so that the user's `git gc` cannot take them. */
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

  async store(content: string | Buffer): Promise<string> {
    return (await git(['hash-object', '-w', '--stdin'], { ...this.own(), input: content })).trim();
  }

  read(hash: string): Promise<Buffer> {
    return gitBytes(['cat-file', 'blob', hash], this.withLent());
  }

  /** The files of the objects that none of `roots` leads to. */
  async unreachable(roots: string[]): Promise<string[]> {
    await this.ready();
    const listing = await git(
      ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', '--stdin'],
      { ...this.own(), input: lines(roots.filter((hash) => fs.existsSync(this.fileOf(hash)))) },
    );
    const needed = new Set(listing.split('\n').map((hash) => this.fileOf(hash)));
    const objects = path.join(this.repository, 'objects');
    const names = await fs.promises.readdir(objects, { recursive: true });
    return names
      .filter((name) => /^[\da-f]{2}[\\/]/.test(name))
      .map((name) => path.join(objects, name))
      .filter((file) => !needed.has(file));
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
    if (fs.existsSync(attributes)) return;
    fs.mkdirSync(path.dirname(attributes), { recursive: true });
    await git(['init', '--bare', '--quiet', '--template='], this.own());
    // This file outranks every .gitattributes, so bytes are stored as they are.
    fs.writeFileSync(attributes, '* -text -eol -filter -ident -working-tree-encoding\n');
  }
}

function lines(hashes: string[]): string {
  return hashes.map((hash) => `${hash}\n`).join('');
}
