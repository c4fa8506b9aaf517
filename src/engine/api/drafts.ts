// Pure functions with which a form shows a draft as the engine will take it. They decide nothing:
// the engine checks every draft again.

export { limits } from '../base/limits';
export { parseFields } from '../base/schemas';
export { suggestion } from '../base/spelling';
export { whyCannotFail } from '../evidence/proposals';
export { type BriefInput, describedInputs } from '../model/inputs';
export { findIssue, issueDraft, quoteOf } from '../model/issue';
export { type GoalList, splitList } from '../model/list';
export { worksApart } from '../model/playbook';
export type { Defaults } from '../model/settings';
export { type Profiles, resolveProfiles, type RoleName, withCoordinator } from '../model/profiles';
export type { WhenReady } from '../results/state/arrival';
export type { Terms } from '../schedules/state/schedule';
export type { Budget, Setup, Wording } from '../model/task';
export { titleFrom } from '../model/title';
export { playbookIn, playbookNamed, playbooks } from '../playbooks';
export type { Repository } from '../repository';
export type { RepositoryBrief } from '../repository/brief';
export { type Mistake, mistakeText } from '../repository/mistakes';
export { type Brief, briefName, briefOf, briefSchema } from '../tasks/rules/briefs';
export {
  type Draft,
  draftSchema,
  needsGit,
  parseWording,
  profilesSchema,
} from '../tasks/rules/drafts';
export { previewSchedule, previewTrigger } from '../schedules/views/preview';
export { findZone, zoneAdvice, zoneNames } from '../schedules/rules/typed-times';
export type { RuleInput } from '../schedules/rules/typed-triggers';
export { type Briefs, parseBriefs, serializeBriefs } from './briefs';
export { defaultsIn, parseSetting, type Setting } from './settings';
