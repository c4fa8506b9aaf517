import fs from 'node:fs';
import path from 'node:path';
import { type Briefs, parseBriefs, serializeBriefs } from '../../api/briefs';
import { decodeText } from '../../base/decoding';
import { messageOf, Refusal } from '../../base/errors';
import { limits } from '../../base/limits';
import { shorten } from '../../base/prose';
import { parseFields } from '../../base/schemas';
import { Signal } from '../../base/signal';
import { type Brief, briefName } from '../../tasks/rules/briefs';
import { rename, replaceFile } from '../renaming';
import { withFileLock } from './file-lock';

const libraryFile = 'briefs.json';

export class BriefLibrary implements Briefs {
  readonly changed = new Signal();
  readonly file: string;

  constructor(private readonly folder: string) {
    this.file = path.join(folder, libraryFile);
  }

  list(): Brief[] {
    if (!fs.existsSync(this.file)) return [];
    try {
      return parseBriefs(decodeText(fs.readFileSync(this.file), libraryFile), libraryFile);
    } catch (error) {
      throw new Refusal(
        'unreadable',
        `Your saved briefs cannot be read. ${messageOf(error)} Edit Defaults can reset them.`,
      );
    }
  }

  async save(brief: Brief, { replace = false } = {}): Promise<boolean> {
    const name = parseFields(briefName, brief.name);
    let saved = false;
    await this.change((briefs) => {
      saved = replace || !named(briefs, name);
      const others = briefs.filter((each) => each !== named(briefs, name));
      return saved ? [...others, { ...brief, name }] : briefs;
    });
    return saved;
  }

  rename(from: string, to: string): Promise<void> {
    const name = parseFields(briefName, to);
    return this.change((briefs) => {
      const brief = named(briefs, from);
      if (!brief)
        throw new Refusal('not-found', `The brief "${from}" has been removed or renamed.`);
      if ((named(briefs, name) ?? brief) !== brief)
        throw new Refusal('conflict', `There is already a brief named "${name}".`);
      return briefs.map((each) => (each === brief ? { ...each, name } : each));
    });
  }

  remove(name: string): Promise<void> {
    return this.change((briefs) => briefs.filter((each) => each !== named(briefs, name)));
  }

  import(incoming: Brief[]): Promise<Brief[]> {
    return this.add(incoming.map((brief) => ({ ...brief, imported: true })));
  }

  /** Adding twice adds nothing, so it can be cut short anywhere. */
  async moveIn(formerStorage: string): Promise<void> {
    const former = new BriefLibrary(formerStorage);
    if (!fs.existsSync(former.file)) return;
    await withFileLock(former.file, async () => {
      try {
        await this.add(former.list());
      } catch (error) {
        const message = `The briefs in ${former.file} could not be moved yet, and stay in that file. ${messageOf(error)}`;
        throw new Refusal('unreadable', message);
      }
      fs.rmSync(former.file, { force: true });
    });
  }

  private async add(incoming: Brief[]): Promise<Brief[]> {
    const added: Brief[] = [];
    await this.change((briefs) => {
      for (const brief of incoming) {
        let { name } = brief;
        let namesake = named([...briefs, ...added], name);
        for (let number = 2; namesake && contentOf(namesake) !== contentOf(brief); number++) {
          name = `${shorten(brief.name, limits.titleLength - 6)} (${number})`;
          namesake = named([...briefs, ...added], name);
        }
        if (!namesake) added.push({ ...brief, name });
      }
      return [...briefs, ...added];
    });
    return added;
  }

  async reset(): Promise<string> {
    const copy = path.join(this.folder, `briefs-${Date.now()}.json`);
    await withFileLock(this.file, () => rename(this.file, copy));
    this.changed.fire();
    return copy;
  }

  private async change(edit: (briefs: Brief[]) => Brief[]): Promise<void> {
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    await withFileLock(this.file, async () => {
      const briefs = edit(this.list()).toSorted((a, b) => a.name.localeCompare(b.name));
      if (briefs.length > limits.briefs) {
        throw new Refusal(
          'invalid',
          `At most ${limits.briefs} briefs can be kept, so nothing was saved. Remove some under Edit Defaults.`,
        );
      }
      await replaceFile(this.file, serializeBriefs(briefs));
    });
    this.changed.fire();
  }
}

function named(briefs: Brief[], name: string): Brief | undefined {
  return briefs.find(
    (each) => each.name.localeCompare(name, 'en', { sensitivity: 'accent' }) === 0,
  );
}

function contentOf({ name, imported, ...content }: Brief): string {
  return JSON.stringify(content);
}
