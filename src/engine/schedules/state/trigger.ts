// What makes a schedule due. These are stored.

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
  /** A month that is too short for it runs on its last day. */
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

/** Its zone only dates its runs. */
export interface BranchRule extends Zoned {
  kind: 'branch';
  /** Local, or else remote-tracking. */
  branch: string;
  fetch: boolean;
}

export interface Occurrence {
  /** The local date that it belongs to, even when a clock change pushes it past midnight. */
  day: string;
  at: number;
  /** Without this it stands for its whole day, which has no other. */
  timed?: true;
}

/** A branch's old and new commit. */
export interface Move {
  branch: string;
  from: string;
  to: string;
}
