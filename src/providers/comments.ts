import * as vscode from 'vscode';
import { Refusal, unlessGone } from '../engine/api/errors';
import type { Comment } from '../engine/api/views';
import { snapshotFileOf, uriOf } from './changes';
import { PartMarks } from './part-marks';
import type { Workspace } from './workspace';

/** A comment as VS Code shows it, and hands it back to a command. */
export interface Shown extends vscode.Comment {
  task: string;
  worktree?: string;
  source: Comment;
}

/** The unsent comments on results, as threads in their diffs. The runner keeps them, so every window has the same. */
export class ReviewComments implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController('taskwright', 'Taskwright');
  /** By task, and then by comment. */
  private readonly threads = new Map<string, Map<string, vscode.CommentThread>>();
  /** The tasks whose diffs VS Code has been told take no comments. */
  private readonly withheld = new Set<string>();
  private readonly marks = new PartMarks(this.controller);
  private readonly subscription: vscode.Disposable;

  constructor(private readonly workspace: Workspace) {
    this.controller.options = {
      prompt: 'Comment for the task',
      placeHolder: 'What should change here?',
    };
    this.offerLines();
    this.subscription = workspace.onDidChange((change) => {
      const tasks =
        change.kind === 'listing'
          ? [...this.threads.keys()]
          : change.kind === 'task'
            ? [change.id]
            : [];
      for (const task of tasks.filter((each) => this.threads.has(each)))
        this.follow(task).catch(() => {});
      this.offerWithheldLines();
    });
  }

  dispose(): void {
    this.subscription.dispose();
    this.controller.dispose();
  }

  /** Returns the task and the worktree that it is about. */
  async add({ thread, text }: vscode.CommentReply): Promise<{ task: string; worktree?: string }> {
    const { path = '', version, review } = snapshotFileOf(thread.uri) ?? {};
    if (!review)
      throw new Refusal('not-allowed', 'Comments belong in the diff that Review Changes opens.');
    const { task, side, worktree } = review;
    const { start, end } = thread.range ?? new vscode.Range(0, 0, 0, 0);
    const comment = {
      text,
      path,
      version: version || undefined,
      side,
      worktree,
      lines: [start.line + 1, end.line + 1] as [number, number],
    };
    await this.workspace.act({ kind: 'comment', task, comment });
    thread.dispose();
    await this.follow(task);
    return { task, worktree };
  }

  edit({ task, source }: Shown): void {
    this.draw(task, source, vscode.CommentMode.Editing);
  }

  cancelEdit({ task, source }: Shown): void {
    this.draw(task, source);
  }

  async save({ task, source: { id, place, worktree }, body }: Shown): Promise<void> {
    const text = typeof body === 'string' ? body : body.value;
    if (place)
      await this.workspace.act({
        kind: 'comment',
        task,
        comment: { ...place, id, text, worktree },
      });
    this.draw(task, { id, place, worktree, text });
  }

  async remove({ task, source }: Shown): Promise<void> {
    await this.workspace.act({ kind: 'delete-comment', task, comment: source.id });
  }

  /** Shows a task's comments from now on. */
  async follow(task: string): Promise<void> {
    const threads = this.threads.get(task) ?? new Map<string, vscode.CommentThread>();
    this.threads.set(task, threads);
    const { comments = [], unneededParts = [] } =
      (await unlessGone(this.workspace.task(task))) ?? {};
    this.marks.show(this.workspace.findFolderOf(task)?.key ?? '', task, unneededParts);
    for (const [id, thread] of threads) {
      if (comments.some((each) => each.id === id)) continue;
      thread.dispose();
      threads.delete(id);
    }
    for (const comment of comments) {
      const shown = threads.get(comment.id)?.comments[0] as Shown | undefined;
      if (shown?.source.text !== comment.text) this.draw(task, comment);
    }
  }

  private offerLines(): void {
    this.controller.commentingRangeProvider = {
      provideCommentingRanges: async ({ uri, lineCount }) => {
        const task = snapshotFileOf(uri)?.review?.task;
        if (task === undefined) return [];
        await this.workspace.caughtUp();
        await this.follow(task);
        if (this.takesComments(task)) return [new vscode.Range(0, 0, lineCount - 1, 0)];
        this.withheld.add(task);
        return [];
      },
    };
  }

  /**
   * Setting the provider makes VS Code ask again about the open diffs. It also redraws every comment
   * box in the window, so this is done only when a diff gains by it.
   */
  private offerWithheldLines(): void {
    const ready = [...this.withheld].filter((task) => this.takesComments(task));
    for (const task of ready) this.withheld.delete(task);
    const hasOpenDiff = (task: string): boolean =>
      vscode.workspace.textDocuments.some(({ uri }) => snapshotFileOf(uri)?.review?.task === task);
    if (ready.some(hasOpenDiff)) this.offerLines();
  }

  private takesComments(task: string): boolean {
    return this.workspace.findFolderOf(task)?.tasks.get(task)?.can.includes('revise') ?? false;
  }

  private draw(task: string, source: Comment, mode = vscode.CommentMode.Preview): void {
    const { id, text, place, worktree } = source;
    const threads = this.threads.get(task);
    if (!place || !threads) return;
    const { path, version, side, lines } = place;
    const uri = uriOf({
      folder: this.workspace.folderOf(task).key,
      path,
      version,
      review: { task, side, worktree },
    });
    const range = new vscode.Range(lines[0] - 1, 0, lines[1] - 1, 0);
    const thread = threads.get(id) ?? this.controller.createCommentThread(uri, range, []);
    const shown: Shown = {
      task,
      worktree,
      source,
      mode,
      body: text,
      author: { name: 'You' },
      label: 'not sent yet',
      contextValue: mode === vscode.CommentMode.Editing ? 'editing' : 'unsent',
    };
    Object.assign(thread, {
      comments: [shown],
      label: 'Goes to the task with Request Changes',
      canReply: false,
      collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
    });
    threads.set(id, thread);
  }
}
