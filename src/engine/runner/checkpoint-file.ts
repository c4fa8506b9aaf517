import fs from 'node:fs';
import path from 'node:path';
import { readJson, writeJson } from '../adapters/system';
import { checkpointFile } from '../api/client';
import { messageOf } from '../base/errors';
import type { CheckpointSlot, Log } from '../model/ports';

const markFile = 'checkpoint.behind';

/** While a store's runner lives and this is false, the checkpoint has every task's present summary. */
export function isMarkedBehind(root: string): boolean {
  return fs.existsSync(path.join(root, markFile));
}

/** A runner's checkpoint. It is saved a moment after a summary changes, and marked as behind until then. */
export class CheckpointFile implements CheckpointSlot {
  private isMarked = false;

  constructor(
    private readonly root: string,
    private readonly log: Log,
  ) {
    this.markBehind();
  }

  get(): unknown {
    return readJson(path.join(this.root, checkpointFile));
  }

  set(value: unknown): void {
    try {
      writeJson(path.join(this.root, checkpointFile), value);
      fs.rmSync(path.join(this.root, markFile), { force: true });
      this.isMarked = false;
    } catch (error) {
      this.log.warn(
        `The checkpoint was not saved, so the next start is slower. ${messageOf(error)}`,
      );
    }
  }

  markBehind(): void {
    try {
      if (!this.isMarked) writeJson(path.join(this.root, markFile), true, { fsync: false });
      this.isMarked = true;
    } catch (error) {
      this.log.warn(
        `Other windows may show an outdated list of this folder's tasks. ${messageOf(error)}`,
      );
    }
  }
}
