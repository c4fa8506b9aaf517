// The engine's ways of putting things, so that every client says them alike. All of it is pure.

export {
  byteSize,
  count,
  dotted,
  duration,
  fits,
  listed,
  oneLine,
  paragraphs,
  shorten,
  stopwatch,
} from '../base/prose';
export { activityText, isSilent, soFarText } from '../reports/activity';
export { alwaysLabel, alwaysMeans } from '../reports/permissions';
export { fence, isHarmlessLink, runLinkedBy } from '../reports/markdown';
export {
  describeInstant,
  describeComing,
  describeEntry,
  describeMinutes,
  describeRuns,
  describeOptions,
  pauseReasons,
  systemZone,
  whenSchedulesFire,
} from '../reports/schedule';
export { stepLabels } from '../reports/status';
export { branchCheckLine } from '../reports/rounds';
export { isOverIn } from '../model/state';
export { totalOf } from '../model/usage';
export * from '../reports/usage';
export { usageCsv } from '../reports/usage-csv';
export * from './wording';
