import pLimit from 'p-limit';
import type { Ports } from '../../model/ports';
import type { Conflict } from '../../model/trees';
import type { TaskActions } from '../../tasks/loop/actions';
import type { TrialRequest } from '../../tasks/loop/proof/trial-folder';
import type { TaskStore } from '../../tasks/loop/store';
import type { TaskLoop } from '../../tasks/loop/task-loop';
import type { ResultEffect } from '../rules/effects';
import type { Operation } from '../state/operation';
import type { Worktree } from '../state/worktree';
import { Applier } from './applier';
import { Arriver } from './arriver';
import { CommitFiles } from './commit-files';
import { Committer } from './committer';
import { FolderWriter } from './folder-writer';
import { HandMerger } from './hand-merger';
import { IncludedWork } from './included-work';
import { Lander } from './landing/lander';
import { LaneMerger } from './lane-merger';
import { noteOmissions } from './omissions';
import { Operations, type Procedure } from './operations';
import type { ResultParts } from './parts';
import { CatchUp } from './pull-requests/catch-up';
import { Follower } from './pull-requests/follower';
import { Pusher } from './pull-requests/pusher';
import { PullRequestWatcher } from './pull-requests/watcher';
import { Rechecker } from './rechecker';
import { SetUp } from './set-up';
import { makeForTrial } from './trial-worktrees';
import { Undo } from './undo';
import { WorktreeKeeper } from './worktree-keeper';
import { WorktreeMaker } from './worktree-maker';

/** The running parts that take a task's result from its worktree to the user's folder, branch or remote. */
export class Results implements ResultParts {
  readonly turns = { folder: pLimit(1), recheck: pLimit(1) };
  readonly setUp: SetUp;
  readonly maker: WorktreeMaker;
  readonly keeper: WorktreeKeeper;
  readonly applier: Applier;
  readonly handMerger: HandMerger;
  readonly undo: Undo;
  readonly commitFiles: CommitFiles;
  readonly committer: Committer;
  readonly pusher: Pusher;
  readonly follower: Follower;
  readonly watcher: PullRequestWatcher;
  readonly lander: Lander;
  readonly rechecker: Rechecker;
  private readonly lanes: LaneMerger;
  private readonly arriver: Arriver;
  private readonly operations: Operations;
  private readonly included: IncludedWork;
  private readonly writer: FolderWriter;
  private readonly lifetime = new AbortController();
  /** Aborted when the engine closes. */
  readonly closed = this.lifetime.signal;

  constructor(
    private readonly ports: Ports,
    private readonly tasks: TaskStore,
    loop: TaskLoop,
    actions: Pick<TaskActions, 'prepareToRun'>,
  ) {
    const { recorder, checks, slots } = loop;
    const commitFiles = (this.commitFiles = new CommitFiles(ports));
    this.operations = new Operations(ports, tasks);
    this.writer = new FolderWriter(ports, this.operations, recorder);
    this.setUp = new SetUp(ports, slots);
    this.lanes = new LaneMerger(ports, tasks, recorder);
    this.maker = new WorktreeMaker(ports, tasks, { recorder, setUp: this.setUp });
    this.keeper = new WorktreeKeeper(ports, tasks, recorder);
    this.included = new IncludedWork(ports, tasks, this.maker, this.closed);
    this.applier = new Applier(ports, tasks, this.writer);
    this.handMerger = new HandMerger(ports, tasks, this.writer);
    this.undo = new Undo(ports, tasks, this.writer, this.included);
    this.committer = new Committer(ports, tasks, this.operations, this.keeper, commitFiles);
    this.pusher = new Pusher(ports, tasks, this.operations);
    this.follower = new Follower(ports, tasks, {
      loop,
      catchUp: new CatchUp(ports, commitFiles),
      alone: this.turns.folder,
      prepareToRun: (task) => actions.prepareToRun(task, 'pull-request'),
    });
    this.watcher = new PullRequestWatcher(ports, tasks, this.follower);
    const { setUp, writer, turns } = this;
    this.lander = new Lander(ports, tasks, { runner: checks, setUp, writer, commitFiles, turns });
    this.rechecker = new Rechecker(ports, tasks, checks, this.setUp);
    this.arriver = new Arriver(ports, tasks, this);
  }

  perform(task: string, effect: ResultEffect, signal: AbortSignal): Promise<void> {
    switch (effect.kind) {
      case 'make':
        return this.maker.make(task, effect.worktree, signal);
      case 'copy':
        return this.maker.finishCopying(task, effect.worktree.id, signal);
      case 'merge-lanes':
        return this.lanes.settle(task);
      case 'arrive':
        return this.arriver.advance(task, signal);
      case 'land':
        return this.lander.advance(task, signal);
      case 'rebase':
        return this.keeper.rebase(task, effect.worktree);
      case 'tidy':
        // Two journals cannot be written as one, so an earlier task follows by this effect.
        this.included.markApplied(effect.worktree);
        return this.keeper.tidy(task, effect.worktree.id);
      case 'measure':
        return this.keeper.measure(task);
      case 'check-merge':
        return this.rechecker.checkMerge(task, signal);
      case 'operate':
        return this.operations.carryOut(
          task,
          effect.operation,
          this.procedureFor(effect.operation),
          signal,
        );
    }
  }

  patchOf(worktree: Worktree): Promise<string> {
    return this.keeper.patchOf(worktree);
  }

  mergeLane(task: string, lane: string): Promise<Conflict[]> {
    return this.lanes.mergeCompleted(task, lane);
  }

  noteOmissions(task: string, worktree: Worktree): Promise<void> {
    return noteOmissions(this.ports, this.tasks, task, worktree);
  }

  makeForTrial(request: TrialRequest): Promise<string> {
    return makeForTrial(this.ports, this.setUp, this.tasks.get(request.task), request);
  }

  close(): Promise<void> {
    this.lifetime.abort();
    this.watcher.close();
    this.ports.codeHost.close();
    return this.operations.close();
  }

  private procedureFor({ kind }: Operation): Procedure {
    return kind === 'commit' ? this.committer : kind === 'push' ? this.pusher : this.writer;
  }
}
