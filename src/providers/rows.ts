import * as vscode from 'vscode';
import { isOverIn, shorten } from '../engine/api/text';
import type { TaskRow } from '../engine/api/views';
import { type Look, taskLooks, toneColors, warningLook } from './icons';

/** What a command acts on. Rows, pages and other extensions all pass this shape. */
export interface Target {
  /** The commit is asked for on the way to a push. */
  thenPush?: boolean;
  task?: string;
  step?: string;
  schedule?: string;
  ask?: string;
  conversation?: string;
  worktree?: string;
  /** From the task's folder. */
  file?: string;
  /** One of a task's commands, by its number. */
  run?: number;
  folder?: string;
  /** The real path of a folder that this window may not have. */
  directory?: string;
  /** The tasks of all selected rows, where there are several. */
  tasks?: string[];
  /** What is selected in the Explorer. */
  uris?: vscode.Uri[];
  /** A line of code, from 0. Without `problems` it has a TODO comment. */
  place?: { uri: string; line: number; problems?: string[] };
}

export interface Row extends Target {
  id: string;
  /** Never asynchronous: VS Code loses the children of a row that is fetched while it is redrawn. */
  item: () => vscode.TreeItem;
  /** For one that must be read first. */
  tooltip?: () => Promise<string | undefined>;
  children?: () => Promise<Row[]>;
  parent?: Row;
  /** It is a run in its schedule's history. */
  isRun?: boolean;
  /** Its item changes with time, and not only with its task. */
  isLive?: boolean;
}

export function themeIcon({ icon, tone }: Look): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(toneColors[tone]));
}

/** About as many characters as a row has room for at the side bar's default width. */
const rowLength = 34;

/** VS Code cuts a row at its end, where its state is. So a long title gives way, down to `least`. */
export function fitted(title: string, state: string, least = 22): string {
  return shorten(title, Math.max(least, rowLength - state.length));
}

export function lookOf({ state, warning }: TaskRow): Look {
  return warning && state !== 'interrupted' ? warningLook : taskLooks[state];
}

export function isToReview({ can }: TaskRow): boolean {
  return can.includes('mark-reviewed');
}

export function progressOf({ stepCounts: { completed, unretired } }: TaskRow): string | undefined {
  return unretired ? `${completed}/${unretired}` : undefined;
}

/** What needs the user comes first, then what runs, then what could, then what is over. */
export function rankOf({ state, openAsks, warning, unapplied }: TaskRow): number {
  if (openAsks > 0 || (warning && state !== 'ready')) return 0;
  if (state === 'working' || state === 'checking') return 1;
  return isOverIn(state) && !unapplied ? 3 : 2;
}

interface Ranked {
  rank: number;
  createdAt: number;
}

export function byUrgency(a: Ranked, b: Ranked): number {
  return a.rank - b.rank || b.createdAt - a.createdAt;
}
