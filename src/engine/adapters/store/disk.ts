import fs from 'node:fs';
import path from 'node:path';
import { replaceFileNow } from '../renaming';

/** Paths are relative to the project's store. */
export interface Disk {
  /** The size of each file in a folder, by name. */
  list(folder: string): Map<string, number>;
  read(file: string): Buffer;
  /** Puts `data` at `offset`, drops whatever followed, and returns once it is durable. */
  writeAt(file: string, offset: number, data: Buffer): void;
  /** Puts `data` in the file's place, whole or not at all. */
  replace(file: string, data: Buffer): void;
  remove(file: string): void;
}

/** `guard` throws when this process may not write. */
export function diskAt(root: string, guard: () => void): Disk {
  return {
    list(folder) {
      const directory = path.join(root, folder);
      fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
      const sizeOf = (name: string): number =>
        fs.statSync(path.join(directory, name), { throwIfNoEntry: false })?.size ?? 0;
      return new Map(fs.readdirSync(directory).map((name) => [name, sizeOf(name)]));
    },
    read: (file) => fs.readFileSync(path.join(root, file)),
    writeAt(file, offset, data) {
      guard();
      const target = path.join(root, file);
      if (offset > 0) fs.truncateSync(target, offset);
      try {
        fs.writeFileSync(target, data, { flag: offset > 0 ? 'a' : 'w', flush: true, mode: 0o600 });
      } catch (error) {
        // When only the flush failed the whole line is there, and a restart would take it as saved.
        if (fs.existsSync(target)) fs.truncateSync(target, offset);
        throw error;
      }
    },
    replace(file, data) {
      guard();
      replaceFileNow(path.join(root, file), data, { mode: 0o600 });
    },
    remove(file) {
      guard();
      fs.rmSync(path.join(root, file), { force: true });
    },
  };
}
