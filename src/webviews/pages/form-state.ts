import {
  type Brief,
  type BriefInput,
  type Budget,
  describedInputs,
  type Draft,
  type GoalList,
  type Profiles,
  type RuleInput,
  type RepositoryBrief,
  resolveProfiles,
  type Setup,
  type WhenReady,
  splitList,
  titleFrom,
} from '../../engine/api/drafts';
import { describeMinutes, systemZone } from '../../engine/api/text';
import type { CheckChoices, Quote, RunOptions, Source, Trigger } from '../../engine/api/views';
import type { FormModel } from '../form';
import type { FolderChoices, PlaybookChoice } from '../form-choices';
import type { Change } from './host';

/** The form as typed. What the user has not touched is absent or empty, and follows the defaults. */
export interface FormState {
  folder: string;
  goal: string;
  /** Absent until the user edits the title. */
  title?: string;
  notes: string;
  /** Paths. */
  attachments: string[];
  quotes: Quote[];
  /** Whether a goal that is a list makes several tasks. Absent until the user says. */
  asList?: boolean;
  planFirst?: boolean;
  unattended?: boolean;
  /** The part of the notes that the last brief brought. */
  briefNotes?: string;
  /** What the last brief says of its inputs. Without a brief, braces are only text. */
  inputs?: NonNullable<Brief['inputs']>;
  inputValues?: Record<string, string>;
  /** The project checks are a brief's, and not the user's choice for the folder. */
  briefChecks?: boolean;
  /** Absent for a task that the user starts. */
  trigger?: Trigger['kind'];
  rule: TypedRule;
  options: RunOptions;
  sources: Source[];
  optionsOpen: boolean;
  playbook?: string;
  workIn?: Setup['workIn'];
  whenReady?: Setup['whenReady'];
  /** As in a draft. An empty field for a revision means HEAD. */
  startFrom?: string;
  profiles: Profiles;
  delegation?: Setup['delegation'];
  /** The project checks on offer, and the folder that they were read for. */
  checks?: CheckRow[];
  checksOf?: string;
  /** What the config listed when they were offered, as JSON. */
  configured?: string;
  requiredChecks: string;
  /** The required checks came from an imported brief. */
  importedChecks?: boolean;
  budget: Record<keyof Budget, string>;
  /** When editing: the revision that the text is based on. */
  revision?: number;
}

/** The fields of all triggers, so that a look at another kind loses nothing. */
export interface TypedRule extends Record<
  'zone' | 'time' | 'date' | 'dayOfMonth' | 'every' | 'cron' | 'branch',
  string
> {
  weekdays: number[];
  fetch: boolean;
}

export type CheckRow = CheckChoices['checks'][number];

export interface FormProps {
  model: FormModel;
  state: FormState;
  update: (change: Change<FormState>) => void;
  errors: Record<string, string>;
}

export function initialState({ folder, initial, editing, unappliedOf }: FormModel): FormState {
  const {
    goal,
    title,
    notes,
    rule,
    options = {},
    sources = [],
    setup,
    attachments = [],
    quotes = [],
  } = initial;
  return {
    folder,
    goal,
    title: title && title !== titleFrom(goal) ? title : undefined,
    attachments,
    quotes,
    notes,
    trigger: rule?.kind,
    rule: typedRule(rule, systemZone()),
    options: { ...options, toBranch: undefined },
    sources,
    optionsOpen: notes !== '',
    ...setupFields(setup),
    // The form has one choice for what becomes of a result.
    ...(options.toBranch && { whenReady: 'branch' }),
    // The trigger says where such a run starts.
    ...(rule?.kind === 'branch' && { startFrom: undefined }),
    ...(unappliedOf !== undefined && { workIn: 'worktree' }),
    ...(editing && {
      checks: setup?.checks?.map((command) => ({ command, ticked: true })),
      checksOf: folder,
      unattended: setup?.unattended ?? false,
    }),
    revision: editing?.revision,
  };
}

function typedRule(rule: Trigger | undefined, zone: string): TypedRule {
  const blank = { time: '9:00', date: 'tomorrow', every: '1 hour', cron: '', branch: '' };
  const minutes = rule?.kind === 'interval' ? rule.minutes : undefined;
  return {
    ...{ zone, weekdays: [], fetch: false, ...blank },
    ...rule,
    dayOfMonth: rule?.kind === 'monthly' ? String(rule.dayOfMonth).replace('31', 'last') : '1',
    ...(minutes && {
      every: describeMinutes(minutes),
    }),
  };
}

export function ruleOf({ trigger, rule }: FormState): RuleInput {
  return { ...rule, kind: trigger, minutes: undefined };
}

/** What the user typed in the notes stays, and so does a selection. Those of the last brief go. */
export function filledFrom(
  brief: Brief & Partial<RepositoryBrief>,
  state: FormState,
): Partial<FormState> {
  const { goal, title, notes: own = '', imported, inputs = {}, checks } = brief;
  const [before, after] = splitAround(state.notes, state.briefNotes);
  const typed = [before.trimEnd(), after.trimStart()].filter(Boolean).join('\n\n');
  const briefNotes = typed.includes(own) ? undefined : own;
  const notes = [typed, briefNotes].filter(Boolean).join('\n\n');
  return {
    ...{ goal, title, notes, briefNotes, inputs, inputValues: {} },
    ...setupFields(brief),
    importedChecks: imported,
    briefChecks: checks !== undefined,
    ...(checks && { checks: checks.map((command) => ({ command, ticked: true })) }),
    // That has the folder's own read again.
    ...(!checks && state.briefChecks && { checksOf: undefined }),
  };
}

/** What the last brief says of the inputs that are still in the text. */
export function declaredInputs(state: FormState): Brief['inputs'] {
  const used = inputsIn(state).map(({ name }) => name);
  const declared = Object.entries(state.inputs ?? {}).filter(([name]) =>
    used.includes(name.toLowerCase()),
  );
  return declared.length > 0 ? Object.fromEntries(declared) : undefined;
}

export function inputsIn(state: FormState): (BriefInput & { value: string })[] {
  const values = new Map(Object.entries(state.inputValues ?? {}));
  return (state.inputs ? describedInputs(state, state.inputs) : []).map((input) => ({
    ...input,
    value: values.get(input.name) ?? '',
  }));
}

function splitAround(text: string, part: string | undefined): [string, string] {
  const start = part ? text.lastIndexOf(part) : -1;
  return start < 0 ? [text, ''] : [text.slice(0, start), text.slice(start + (part?.length ?? 0))];
}

function setupFields(
  setup: Partial<Omit<Brief, 'inputs'>> = {},
): Pick<
  FormState,
  | 'playbook'
  | 'planFirst'
  | 'unattended'
  | 'workIn'
  | 'whenReady'
  | 'startFrom'
  | 'profiles'
  | 'delegation'
  | 'requiredChecks'
  | 'budget'
> {
  const {
    playbook,
    startFrom,
    workIn = startFrom && startFrom !== 'files' ? 'worktree' : undefined,
    profiles = {},
    delegation,
    requiredChecks = [],
    budget,
  } = setup;
  const typed = (kind: keyof Budget): string => String(budget?.[kind] ?? '');
  return {
    playbook,
    planFirst: setup.planFirst,
    unattended: setup.unattended,
    workIn,
    whenReady: setup.whenReady,
    startFrom,
    profiles,
    delegation,
    requiredChecks: requiredChecks.join('\n'),
    budget: { cost: typed('cost'), requests: typed('requests'), minutes: typed('minutes') },
  };
}

export function choicesOf({ model, state }: FormProps): FolderChoices | undefined {
  return model.folders.find(({ key }) => key === state.folder);
}

/** Nothing, for one that the folder does not have. */
export function playbookIn(props: FormProps): PlaybookChoice | undefined {
  const { playbooks = [] } = choicesOf(props) ?? {};
  const { playbook } = props.state;
  return playbook ? playbooks.find(({ id }) => id === playbook) : playbooks[0];
}

/** Nothing, unless the goal could make several tasks. */
export function listIn({ model, state }: FormProps): GoalList | undefined {
  if (model.editing || model.isFollowUp || state.trigger) return undefined;
  const list = splitList(state.goal);
  return list.goals.length + list.done > 1 ? list : undefined;
}

export function isSplit(props: FormProps): boolean {
  const list = listIn(props);
  return list !== undefined && (props.state.asList ?? list.isPlainlyList);
}

export function workInOf(props: FormProps): Setup['workIn'] {
  return askedPlaceOf(props) ?? (choicesOf(props)?.usesWorktrees ? 'worktree' : 'folder');
}

/** As in the engine, a worktree that somebody asked for keeps its result, and the usual one applies it. */
export function whenReadyOf(props: FormProps): WhenReady {
  const usual = askedPlaceOf(props) ? 'keep' : 'apply';
  return props.state.whenReady ?? choicesOf(props)?.whenReady ?? usual;
}

function askedPlaceOf(props: FormProps): Setup['workIn'] | undefined {
  const { trigger, workIn, whenReady = 'apply', startFrom = 'files' } = props.state;
  if (isSplit(props) || trigger === 'branch') return 'worktree';
  const isImplied = startFrom !== 'files' || whenReady !== 'apply';
  return workIn ?? (isImplied ? 'worktree' : choicesOf(props)?.workIn);
}

/** Each role as the task would have it, the coordinator first. */
export function shownProfiles(props: FormProps): Profiles {
  const { state } = props;
  const { id = '', roles = [] } = playbookIn(props) ?? {};
  const defaults = choicesOf(props)?.defaults;
  return resolveProfiles(roles, [
    state.profiles,
    defaults?.playbookProfiles[id],
    defaults?.profiles,
  ]);
}

export function profileChange(
  props: FormProps,
  role: string,
  change: Profiles[string],
): Change<FormState> {
  return (state) => ({
    profiles: {
      ...state.profiles,
      [role]: { ...shownProfiles({ ...props, state })[role], ...change },
    },
  });
}

export function shownTitle({ title, goal }: FormState): string {
  return title ?? titleFrom(goal);
}

/** Nothing, if there was nothing to choose from. */
export function chosenChecks({
  checks = [],
  checksOf,
  folder,
  briefChecks,
}: FormState): string[] | undefined {
  const written = checks.filter(({ command }) => command.trim());
  return (checks.length > 0 || briefChecks) && checksOf === folder
    ? written.filter(({ ticked }) => ticked).map(({ command }) => command)
    : undefined;
}

export function draftOf(props: FormProps): Draft {
  const { state } = props;
  const { goal, title, notes, playbook, profiles, delegation, requiredChecks, budget } = state;
  const inputs = inputsIn(state).map(
    ({ name, value, default: usual = '' }) => [name, value.trim() || usual] as const,
  );
  return {
    inputs: state.inputs && Object.fromEntries(inputs),
    checks: chosenChecks(state),
    attachments: state.attachments,
    quotes: state.quotes,
    planFirst: state.planFirst,
    unattended: state.unattended,
    goal,
    title,
    notes,
    playbook,
    workIn: state.workIn,
    whenReady: workInOf(props) === 'worktree' ? state.whenReady : undefined,
    startFrom:
      workInOf(props) === 'worktree' ? state.startFrom?.replace(/^\s*$/, 'head') : undefined,
    profiles,
    delegation,
    requiredChecks: requiredChecks.split('\n'),
    budget: {
      cost: amount(budget.cost),
      requests: amount(budget.requests),
      minutes: amount(budget.minutes),
    },
  };
}

/** "1,500" could be either number, so it is left to be refused. "2,50" and "$2.50" are clear. */
function amount(text: string): number | undefined {
  const digits = text
    .normalize('NFKC')
    .replace(/[$\s]/g, '')
    .replace(/,(\d{1,2})$/, '.$1');
  return digits === '' ? undefined : Number(digits);
}
