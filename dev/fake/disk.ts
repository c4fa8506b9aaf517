import path from 'node:path';
import type { Disk } from '../../src/engine/adapters/store/disk';
import type { CheckChoice, CheckStore, KeptRun } from '../../src/engine/model/ports';

export class FakeDisk implements Disk {
  readonly files = new Map<string, Buffer>();
  /** A write to a full disk leaves half of its bytes behind. */
  full = false;

  list(folder: string) {
    const inside = [...this.files].filter(([file]) => path.posix.dirname(file) === folder);
    return new Map(inside.map(([file, data]) => [path.posix.basename(file), data.length]));
  }

  read(file: string) {
    const data = this.files.get(file);
    if (!data) throw new Error(`ENOENT: ${file}`);
    return data;
  }

  writeAt(file: string, offset: number, data: Buffer) {
    const kept = this.files.get(file)?.subarray(0, offset) ?? Buffer.alloc(0);
    const written = this.full ? data.subarray(0, data.length >> 1) : data;
    this.files.set(file, Buffer.concat([kept, written]));
    if (this.full) throw new Error('ENOSPC: no space left on device');
  }

  replace(file: string, data: Buffer) {
    if (this.full) throw new Error('ENOSPC: no space left on device');
    this.files.set(file, data);
  }

  remove(file: string) {
    this.files.delete(file);
  }
}

export function fakeCheckStore(): CheckStore {
  const results = new Map<string, KeptRun>();
  const accepted = new Set<string>();
  let chosen: CheckChoice | undefined;
  return {
    result: (key) => results.get(key.join()),
    keep: (key, run) => void results.set(key.join(), run),
    isAccepted: (key) => accepted.has(key.join()),
    accept: (key) => void accepted.add(key.join()),
    choice: () => chosen,
    remember: (choice) => void (chosen = choice),
  };
}
