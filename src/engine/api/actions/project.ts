import * as z from 'zod';
import type { Catalog, Followable } from '../../model/runtime';
import { forgetAllowedWrite } from '../../tasks/loop/allowed-writes';
import { sandboxStateOf } from '../../tasks/loop/confinement';
import { checkChoicesOf, rememberChecks } from '../../tasks/loop/project-checks';
import { configOf } from '../../tasks/loop/repository';
import { listingOf } from '../server/listing';
import type { Depth } from '../views';
import { everyone, onProject, query, text } from './declare';

export const projectActions = {
  /** The user has confirmed these commands as the folder's project checks. */
  'remember-checks': onProject({
    input: { checks: z.array(text) },
    run: ({ project }, { checks }) => rememberChecks(project.ports, checks),
  }),
  /** Runs the given checks or else the confirmed ones, and the required ones, with no model. */
  'run-checks': onProject({
    input: { checks: z.array(text).optional() },
    beginsWork: true,
    run: ({ project }, { checks }) => project.checkRun.run(checks),
  }),
  'cancel-checks': onProject({ run: ({ project }) => project.checkRun.cancel() }),
  /** Takes back a path that the user has allowed for every task. */
  'forget-write': onProject({
    input: { path: text },
    run: ({ project }, { path }) => forgetAllowedWrite(project.ports, path),
  }),
  /** Lifts the monthly limit until the month ends. */
  'lift-limit': onProject({ run: ({ project }) => project.usage.lift() }),
  /** Removes the snapshots that no task needs, and the spare worktrees. */
  'clean-up-storage': onProject({
    run: ({ project }) =>
      project.engine.pruner.prune().then(() => project.ports.storage.removeSpareWorktrees()),
  }),
  /** What the user saves is their change, even in the middle of a task's command. An editor tells of a save `before` it and after it. */
  'note-save': onProject({
    input: { file: text, before: z.boolean().optional() },
    run: ({ project }, { file, before }) => project.userSaves(file, before ? 'before' : 'after'),
  }),
  'save-depth': onProject({
    input: { typed: text },
    run: (host, { typed }) => host.saveDepth(typed),
  }),
  /** Has OpenCode read its config again. Returns false if that would cut work short. */
  'refresh-opencode': onProject({
    beginsWork: true,
    run: ({ project }) => project.ports.runtime.refresh(),
  }),
  'sign-in': onProject({ beginsWork: true, run: (host) => host.signInTerminal() }),
  'close-terminal': onProject({
    input: { id: text },
    run: (host, { id }) => host.closeTerminal(id),
  }),
};

export interface OpenCodeFacts {
  catalog: Catalog;
  /** The user's own conversations in this project, latest first. */
  followable: Followable[];
  depth: Depth;
}

const none = z.tuple([]);

export const projectQueries = {
  list: query({ args: none, openTo: everyone, run: listingOf }),
  /** The ids of the tasks and schedules whose goal has this text, in any letter case. */
  goalsWith: query({
    args: z.tuple([text]),
    openTo: everyone,
    run: ({ project }, text) => project.goals.idsWith(text),
  }),
  storage: query({
    args: none,
    openTo: everyone,
    run: ({ project }) => project.ports.storage.usage(),
  }),
  usage: query({ args: none, openTo: everyone, run: ({ project }) => project.usage.report() }),
  canUseWorktrees: query({
    args: none,
    openTo: everyone,
    run: ({ project }) => project.ports.worktrees.hasGit(),
  }),
  /** Refuses if the repository's config is broken. */
  checkChoices: query({
    args: none,
    openTo: everyone,
    run: ({ project }) => checkChoicesOf(project.ports),
  }),
  /** The sandbox that a new task would get. It is tested with a real write. Refuses if the repository's config is broken. */
  sandbox: query({
    args: none,
    openTo: everyone,
    run: ({ project: { ports } }) =>
      sandboxStateOf(ports, configOf(ports)?.sandbox, { again: true }),
  }),
  /** OpenCode is started to answer this query. */
  openCode: query({
    args: z.tuple([z.enum(['catalog', 'followable', 'depth'])]),
    run: (host, topic) =>
      topic === 'depth' ? host.readDepth() : host.project.ports.runtime[topic](),
  }),
};
