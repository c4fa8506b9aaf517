import type { Profile } from '../../engine/runtime/runtime';
import type { Draft } from '../../engine/tasks/draft';
import type { Budget, Setup } from '../../engine/tasks/task';
import { titleFrom } from '../../engine/tasks/title';
import type { FormModel } from '../form';

/** The form as typed. What the user has not touched is absent or empty, and follows the defaults. */
export interface FormState {
  folder: string;
  goal: string;
  /** Absent until the user edits the title. */
  title?: string;
  notes: string;
  optionsOpen: boolean;
  profiles: Record<string, Profile>;
  delegation?: Setup['delegation'];
  requiredChecks: string;
  budget: Record<keyof Budget, string>;
  /** When editing: the revision that the text is based on. */
  revision?: number;
}

export interface FormProps {
  model: FormModel;
  state: FormState;
  update: (change: Partial<FormState>) => void;
  errors: Record<string, string>;
}

export function initialState({ folder, initial, revision }: FormModel): FormState {
  return {
    folder,
    goal: initial.goal,
    title: initial.title || undefined,
    notes: initial.notes,
    optionsOpen: initial.notes !== '',
    profiles: {},
    requiredChecks: '',
    budget: { cost: '', requests: '', minutes: '' },
    revision,
  };
}

export function shownTitle({ title, goal }: FormState): string {
  return title ?? titleFrom(goal);
}

export function draftOf({
  goal,
  title,
  notes,
  profiles,
  delegation,
  requiredChecks,
  budget,
}: FormState): Draft {
  return {
    goal,
    title,
    notes,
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
