import fs from 'node:fs';
import path from 'node:path';
import { limits } from '../../../base/limits';
import type { SetUpRecord } from '../../../model/git-ports';
import type { LeftOut } from '../../../results/state/worktree';
import { originFile } from '../../relocation';
import { namesIn, readFile, readJson, writeJson } from '../../system';
import { Copies } from './copies';

/** What a worktree knows about itself from one task to the next. */
export interface Facts {
  madeAt: number;
  /** The user's commit that it was last filled on. */
  commit?: string;
  /** The ignored files and folders of the user's checkout, when it was last filled. */
  ignored: string[];
  /**
   * The last run of the set-up command, and the ignored files and folders that it wrote. After
   * a run in a used worktree those are the task's own, and no other task may have them.
   */
  setUp?: SetUpRecord & { roots: string[]; isDamaged?: boolean; isTasksOwn?: boolean };
  /** An update has refilled it, so its ignored files may hold a task's changes. */
  isUsed?: boolean;
  /** The untracked files that were too large to copy. */
  largeLeftOut?: LeftOut[];
  /** The size of its ignored files, once it is spare. */
  bytes?: number;
}

/**
 * `first` are the ignored files that OpenCode reads as it starts, and `set-up` those of the set-up
 * command. `unstored` files are not ignored, but too large to store.
 */
export const copyGroups = ['first', 'rest', 'set-up', 'unstored'] as const;
export type CopyGroup = (typeof copyGroups)[number];

/** The folder that holds one worktree and its records. It moves as a whole, between tasks and the pool. */
export class Place {
  constructor(
    readonly folder: string,
    /** The name of the user's checkout, which a new worktree is given too. */
    private readonly name: string,
  ) {}

  /** The top of the worktree. The user's checkout may have been renamed or split since it was made. */
  get root(): string {
    const parent = path.join(this.folder, 'files');
    return path.join(parent, namesIn(parent).find((each) => this.isTop(each)) ?? this.name);
  }

  get exists(): boolean {
    return fs.existsSync(this.root);
  }

  /** Absent for a worktree that was never filled, or that an earlier release made. */
  get facts(): Facts | undefined {
    return readJson<Facts>(this.file('facts.json'));
  }

  get origin(): string | undefined {
    return readFile(this.folder, originFile);
  }

  /** The files that git has checked out. */
  get checkedOut(): Set<string> {
    return new Set(readJson<string[]>(this.file('checked-out.json')));
  }

  set checkedOut(names: Set<string>) {
    writeJson(this.file('checked-out.json'), [...names]);
  }

  note(facts: Partial<Facts>): void {
    writeJson(this.file('facts.json'), {
      madeAt: Date.now(),
      ignored: [],
      ...this.facts,
      ...facts,
    } satisfies Facts);
  }

  forgetSetUp(): void {
    fs.rmSync(this.file('set-up.json'), { force: true });
    this.note({ setUp: undefined });
  }

  /** How many bytes of copies it may hold, given that it holds some already. */
  room(held = 0): number {
    const { bavail, bsize } = fs.statfsSync(this.folder);
    return Math.min(limits.copiedBytes, held + (bavail * bsize) / 4);
  }

  copies(group: CopyGroup): Copies {
    return new Copies(this.file(`${group}.json`), this.root, this.facts?.madeAt ?? 0);
  }

  file(name: string): string {
    return path.join(this.folder, name);
  }

  private isTop(name: string): boolean {
    return fs.existsSync(path.join(this.folder, 'files', name, '.git'));
  }
}
