import * as vscode from 'vscode';
import type { UnneededPart } from '../engine/api/views';
import { uriOf } from './changes';

/** Marks the changed parts that no test needs, as threads in a result's diff. */
export class PartMarks {
  private readonly shown = new Map<string, { parts: string; threads: vscode.CommentThread[] }>();

  constructor(private readonly controller: vscode.CommentController) {}

  show(folder: string, task: string, parts: UnneededPart[]): void {
    const before = this.shown.get(task);
    if (before?.parts === JSON.stringify(parts)) return;
    for (const thread of before?.threads ?? []) thread.dispose();
    // A deleted file has no side to mark. The report names it.
    const threads = parts.flatMap(({ path, version, lines, worktree }) => {
      if (!version) return [];
      const uri = uriOf({ folder, path, version, review: { task, side: 'after', worktree } });
      const comment = {
        task,
        worktree,
        mode: vscode.CommentMode.Preview,
        body: "The task's tests still pass when this change is taken out.",
        author: { name: 'Taskwright' },
        contextValue: 'untested',
      };
      const range = new vscode.Range(lines[0] - 1, 0, lines[1] - 1, 0);
      return Object.assign(this.controller.createCommentThread(uri, range, [comment]), {
        label: 'No test needs this part',
        canReply: false,
        collapsibleState: vscode.CommentThreadCollapsibleState.Expanded,
      });
    });
    this.shown.set(task, { parts: JSON.stringify(parts), threads });
  }
}
