import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { readJsonc, withValue } from '../../base/jsonc';
import { replaceFileNow } from '../renaming';

/** A later file outranks an earlier one. */
const configFiles = [
  'opencode.json',
  'opencode.jsonc',
  '.opencode/opencode.json',
  '.opencode/opencode.jsonc',
] as const;

/** OpenCode adds `$schema` to any config that it reads. A comment would not match. */
const saysNothing = /^\{(("\$schema":"[^"]*"|"experimental":\{\}),?)*\}$/;

const section = z.record(z.string(), z.unknown());

interface ConfigFile {
  file: string;
  mark: string;
  text: string;
  value: unknown;
}

/** One setting in the project's own OpenCode config. OpenCode's API for that aborts running work. */
export class ProjectSetting {
  constructor(
    private readonly directory: string,
    private readonly key: string[],
  ) {}

  read(): unknown {
    return this.files().findLast(({ value }) => value !== undefined)?.value;
  }

  /**
   * Without a value the setting is removed from every file, so that the project inherits it. A file that then
   * says nothing goes too, unless git tracks it. Returns the files written.
   */
  write(value: unknown, isTracked: (file: string) => boolean): string[] {
    const files = this.files();
    const holders = files.filter((each) => each.value !== undefined);
    const fresh = { file: path.join(this.directory, configFiles[0]), mark: '', text: '{\n}\n' };
    const targets = value === undefined ? holders : [holders.at(-1) ?? files[0] ?? fresh];
    for (const { file, mark, text } of targets) {
      const changed = withValue(text, this.key, value);
      if (saysNothing.test(changed.replace(/\s/g, '')) && !isTracked(file)) fs.rmSync(file);
      else replaceFileNow(file, mark + changed);
    }
    return targets.map(({ file }) => file);
  }

  private files(): ConfigFile[] {
    return configFiles.flatMap((name) => {
      const file = path.join(this.directory, name);
      if (!fs.existsSync(file)) return [];
      const [, mark = '', text = ''] =
        /^(\uFEFF?)([^]*)$/.exec(fs.readFileSync(file, 'utf8')) ?? [];
      const config = readJsonc(text, section.optional(), name);
      const value = this.key.reduce<unknown>(
        (inside, part) => section.safeParse(inside).data?.[part],
        config,
      );
      return { file, mark, text, value };
    });
  }
}
