import * as vscode from 'vscode';
import type { TaskRow } from '../engine/api/views';
import { type Look, taskLooks, toneColors, warningLook } from './icons';

/** What a command acts on. Rows, pages and other extensions all pass this shape. */
export interface Target {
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
}

export interface Row extends Target {
  id: string;
  /** Never asynchronous: VS Code loses the children of a row that is fetched while it is redrawn. */
  item: () => vscode.TreeItem;
  /** For one that must be read first. */
  tooltip?: () => Promise<string | undefined>;
  children?: () => Promise<Row[]>;
}

export function themeIcon({ icon, tone }: Look): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, new vscode.ThemeColor(toneColors[tone]));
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
  return (state === 'ready' || state === 'stopped') && !unapplied ? 3 : 2;
}

interface Ranked {
  rank: number;
  createdAt: number;
}

export function byUrgency(a: Ranked, b: Ranked): number {
  return a.rank - b.rank || b.createdAt - a.createdAt;
}
