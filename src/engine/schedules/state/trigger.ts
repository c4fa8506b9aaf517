// What makes a schedule due. These types are stored.

export type Trigger = TimeRule | BranchRule;

export type TimeRule = DailyRule | MonthlyRule | OnceRule | IntervalRule | CronRule;

interface Zoned {
  zone: string;
}

interface AtTime extends Zoned {
  /** "HH:mm" */
  time: string;
}

export interface DailyRule extends AtTime {
  kind: 'daily';
  /** Monday is 1. Empty means every day. */
  weekdays: number[];
}

export interface MonthlyRule extends AtTime {
  kind: 'monthly';
  /** In a month that has no such day, the schedule runs on the last day. */
  dayOfMonth: number;
}

export interface OnceRule extends AtTime {
  kind: 'once';
  /** "yyyy-MM-dd" */
  date: string;
}

export interface IntervalRule extends Zoned {
  kind: 'interval';
  minutes: number;
}

export interface CronRule extends Zoned {
  kind: 'cron';
  cron: string;
}

/** The zone is used only to date the runs. */
export interface BranchRule extends Zoned {
  kind: 'branch';
  /** A local branch, or else a remote-tracking one. */
  branch: string;
  fetch: boolean;
}

export interface Occurrence {
  /** The local date of the occurrence, even when a clock change pushes it past midnight. */
  day: string;
  at: number;
  /** Without this flag, the occurrence is the only one of its day. */
  timed?: true;
}

/** A branch's old and new commit. */
export interface Move {
  branch: string;
  from: string;
  to: string;
}
