// The engine's pure formatting functions, so that every client uses the same words.

export { decodeText, notUtf8 } from '../base/decoding';
export { describeInstant, describeRunTime, systemZone, titleWithRun } from '../base/dates';
export {
  bullets,
  byteSize,
  count,
  dotted,
  duration,
  fits,
  listed,
  oneLine,
  paragraphs,
  shorten,
  withoutMargin,
} from '../base/prose';
export { activityText, isSilent, soFarText } from '../reports/activity';
export { alwaysLabel, alwaysMeans } from '../reports/permissions';
export { fence, isHarmlessLink, runLinkedBy } from '../reports/markdown';
export {
  describeComing,
  describeEntry,
  describeMinutes,
  describeRuns,
  describeOptions,
  pauseReasons,
  waitsForLimit,
  whenSchedulesFire,
} from '../schedules/views/schedule';
export { sandboxText } from '../reports/sandbox';
export { stepLabels } from '../reports/status';
export { conflictLine, conflictText } from '../results/views/conflicts';
export { withoutComments } from '../results/views/body-blocks';
export { leakLine } from '../results/views/following';
export { hostMoves } from '../results/state/pull-request';
export { mergeCancelledText, recoveryText } from '../results/views/operations';
export { recheckLine } from '../results/views/rechecks';
export { whenReadyChoices } from '../results/state/arrival';
export { isOverIn } from '../model/state';
export { totalOf } from '../usage/state/usage';
export * from '../usage/views/usage';
export { usageCsv } from '../usage/views/csv';
export * from './wording';
export { placeOf } from '../model/proof';
