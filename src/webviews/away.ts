import path from 'node:path';
import { countBy, throttle } from 'lodash-es';
import * as vscode from 'vscode';
import * as z from 'zod';
import { type AwayMove, type AwayProject, type AwayTask, hour, second } from '../engine/api/client';
import {
  awaySections,
  costText,
  dotted,
  sizeText,
  titleWithRun,
  usageSummary,
} from '../engine/api/text';
import { type Errand, errandCommands, type Errands } from '../providers/errands';
import { type Look, warningLook } from '../providers/icons';
import type { OtherProjects } from '../providers/other-projects';
import { lookOf } from '../providers/rows';
import type { Workspace } from '../providers/workspace';
import { type Html, toHtml } from './html';
import type { Page, PageContext } from './panels';
import { callsWith } from './protocol';

/** `left` is when the user last looked. With `hours`, the page tells of that many instead. */
const params = z.object({ left: z.number(), hours: z.number().optional() });
export type AwayParams = z.infer<typeof params>;

export interface AwayModel {
  title: string;
  period: string;
  periods: { value: string; label: string }[];
  usage: string;
  problems: string[];
  sections: { title: string; entries: AwayEntry[]; actions: AwayAction[] }[];
  /** By folder, where several have cost something. */
  costs: string;
}

export interface AwayEntry {
  id: string;
  title: string;
  look: Look;
  status: string;
  facts: string;
  detail: Html;
  open: Errand;
  actions: AwayAction[];
}

export interface AwayAction {
  label: string;
  /** For screen readers, which meet many buttons with one label. */
  name: string;
  errand: Errand;
}

export interface AwayParts {
  workspace: Workspace;
  errands: Errands;
  otherProjects: OtherProjects;
}

const call = callsWith<PageContext<AwayParams>>();
export type AwayCalls = ReturnType<typeof awayCalls>;

export function awayPage(parts: AwayParts): Page<AwayParams, AwayModel, AwayCalls> {
  const { workspace, otherProjects } = parts;
  return {
    name: 'away',
    params,
    key: () => 'away',
    async model({ left, hours }) {
      // A whole hour stays the same from one refresh to the next, so what was read can be kept.
      const since = hours ? (Math.floor(Date.now() / hour) - hours) * hour : left;
      const { projects: all, usage } = await workspace.allProjects.whileAway(since);
      const projects = named(all);
      const spenders = projects
        .filter((project) => project.usage.requests > 0)
        .map((project) => `${project.name}: ${costText(project.usage)}`);
      return {
        title: 'While You Were Away',
        period: String(hours ?? ''),
        periods: [
          { value: '', label: `Since ${workspace.zone.describe(left)}` },
          { value: '24', label: 'The last 24 hours' },
          { value: '168', label: 'The last 7 days' },
        ],
        usage: usageSummary(usage),
        problems: projects.flatMap(({ directory, problem }) =>
          problem ? `${directory}: ${problem}` : [],
        ),
        sections: sectionsOf(projects, workspace),
        costs: spenders.length > 1 ? dotted(...spenders) : '',
      };
    },
    watch(_, refresh) {
      const refreshSoon = throttle(refresh, second);
      return vscode.Disposable.from(
        workspace.onDidChange((change) => {
          if (change.kind === 'task' ? change.parts.row : change.kind !== 'live') refreshSoon();
        }),
        otherProjects.onDidChange(refreshSoon),
        { dispose: () => refreshSoon.cancel() },
      );
    },
    calls: awayCalls(parts),
  };
}

function awayCalls({ errands }: AwayParts) {
  const id = z.string().optional();
  return {
    showPeriod: call(z.enum(['', '24', '168']), (hours, page) =>
      page.navigate({ left: page.params.left, hours: Number(hours) || undefined }),
    ),
    run: call(
      z.object({
        directory: z.string(),
        command: z.enum(errandCommands),
        target: z.object({ task: id, schedule: id, tasks: z.array(z.string()).optional() }),
      }),
      (errand) => errands.run(errand),
    ),
  };
}

type NamedProject = AwayProject & { name: string };

/** Folders of the same name go by their whole paths. */
function named(projects: AwayProject[]): NamedProject[] {
  const counts = countBy(projects, ({ directory }) => path.basename(directory));
  return projects.map((project) => {
    const name = path.basename(project.directory);
    return { ...project, name: counts[name] === 1 ? name : project.directory };
  });
}

function sectionsOf(projects: NamedProject[], workspace: Workspace): AwayModel['sections'] {
  return Object.entries(awaySections)
    .map(([section, title]) => ({
      title,
      entries: projects.flatMap((project) => [
        ...project.tasks
          .filter((task) => task.section === section)
          .map((task) => entryOf(task, project, workspace)),
        ...(section === 'needs-you' ? stalledEntries(project) : []),
      ]),
      actions: section === 'ready' ? projects.flatMap(landingAll) : [],
    }))
    .filter(({ entries }) => entries.length > 0);
}

function entryOf(task: AwayTask, project: NamedProject, workspace: Workspace): AwayEntry {
  const { id, status, size, usage, can, moves } = task;
  const { directory } = project;
  const isHere = workspace.folderAt(directory) !== undefined;
  const title = titleWithRun(task, workspace.zone.name);
  const errand = (command: Errand['command']): Errand => ({
    directory,
    command,
    target: { task: id },
  });
  const action = (label: string, command: Errand['command']): AwayAction => ({
    label,
    name: `${label.replace('…', '')}: ${title}`,
    errand: errand(command),
  });
  const actionFor = (move: AwayMove): AwayAction => {
    if (move === 'answer') return action('Answer', 'answer');
    if (move === 'land') return action('Land…', 'land');
    const hasDiff = move === 'review' && can.includes('review');
    return action(
      move === 'review' ? 'Review' : 'Open',
      hasDiff ? 'reviewChanges' : 'openOverview',
    );
  };
  return {
    id: `${directory} ${id}`,
    title,
    look: lookOf(task),
    status,
    facts: dotted(
      isHere ? project.name : `${project.name}, in another window`,
      size && sizeText(size),
      usage.requests > 0 && costText(usage),
    ),
    detail: toHtml(task.detail),
    open: errand('openOverview'),
    actions: moves.map(actionFor),
  };
}

function stalledEntries({ directory, name, stalled }: NamedProject): AwayEntry[] {
  return stalled.map(({ id, title, detail }) => ({
    id: `${directory} ${id}`,
    title,
    look: warningLook,
    status: 'Schedule',
    facts: name,
    detail: toHtml(detail),
    open: { directory, command: 'openSchedule', target: { schedule: id } },
    actions: [],
  }));
}

function landingAll({ directory, name, tasks: all }: NamedProject): AwayAction[] {
  const tasks = all.filter(({ moves }) => moves.includes('land'));
  if (tasks.length < 2) return [];
  const label = `Land All ${tasks.length} in ${name}…`;
  const target = { tasks: tasks.map(({ id }) => id) };
  return [{ label, name: label, errand: { directory, command: 'land', target } }];
}
