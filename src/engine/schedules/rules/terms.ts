import { difference, isEqual, union } from 'lodash-es';
import * as z from 'zod';
import { refuseField } from '../../base/errors';
import { limits } from '../../base/limits';
import { parseFields } from '../../base/schemas';
import { type Playbook, worksApart } from '../../model/playbook';
import { usersChecks } from '../../model/queries';
import type { RepositoryConfig } from '../../model/settings';
import type { Setup } from '../../model/task';
import { retitled } from '../../model/title';
import { leastRoom, roomFor } from '../../prompts/run';
import {
  attachmentsAndQuotesIn,
  draftSchema,
  type DraftSources,
  resolveDraft,
} from '../../tasks/rules/drafts';
import { hasNoTimeLeft, type Terms } from '../state/schedule';
import type { Trigger } from '../state/trigger';
import { parseTrigger } from './typed-triggers';

const option = z.boolean().optional();

const schema = z.object({
  rule: z.unknown(),
  options: z.strictObject({ onlyIfFailing: option, toBranch: option, noWait: option }).default({}),
  sources: z
    .array(z.object({ id: z.string().regex(/^\w[\w-]{0,99}$/), title: z.string().max(1000) }))
    .max(
      limits.followedConversations,
      `A schedule can follow at most ${limits.followedConversations} conversations.`,
    )
    .default([]),
});

/** For an edit, `earlier` has the terms before it. */
export function parseTerms(
  typedDraft: unknown,
  from: DraftSources & { config?: RepositoryConfig; earlier?: Terms; owed?: Trigger },
  now: number,
): Terms {
  const own = ownChecks(typedDraft, from.earlier?.configured);
  const draft = { ...(typedDraft as object), ...own };
  const resolved = retitled(resolveDraft(draft, from), from.earlier);
  if (Object.values(attachmentsAndQuotesIn(draft)).flat().length > 0)
    refuseField(
      'attachments',
      'A schedule takes no attachments or quoted text. Name the files in its goal, so that each run reads them as they are then.',
    );
  const { rule: typed, options, sources } = parseFields(schema, draft);
  const rule = triggerWithFuture(typed, now, from.owed);
  const lacking = leastRoom - roomFor(resolved);
  if (sources.length > 0 && lacking > 0) {
    refuseField(
      'sources',
      `The goal and notes leave no room for followed conversations, which share ${limits.followedCharacters.toLocaleString('en')} characters with them. Shorten them by ${lacking.toLocaleString('en')} characters, or follow none.`,
    );
  }
  const place = rule.kind === 'branch' && ({ workIn: 'worktree', startFrom: rule.branch } as const);
  // A run that starts from a branch's commit is not applied to the folder unless the user says so.
  const { whenReady = from.defaults.whenReady ?? 'keep' } = parseFields(
    draftSchema.pick({ whenReady: true }),
    draft,
  );
  const terms = {
    ...resolved,
    setup: { ...resolved.setup, ...(place && { ...place, whenReady }) },
    configured: from.config && configuredPart(resolved.setup, own.requiredChecks, from.config),
    rule,
    options,
    sources: [...new Map(sources.map((source) => [source.id, source])).values()],
  };
  requireOptionsFit(terms, from.findPlaybook(terms.setup.playbook));
  return terms;
}

/** Leaves out the checks that an edit only sends back, and that came from the config of that time. */
function ownChecks(
  draft: unknown,
  configured: Terms['configured'],
): NonNullable<Terms['configured']> {
  const { checks, requiredChecks = [] } = parseFields(
    draftSchema.pick({ checks: true, requiredChecks: true }),
    draft,
  );
  return {
    checks: isEqual(checks, configured?.checks) ? undefined : checks,
    requiredChecks: difference(requiredChecks, configured?.requiredChecks ?? []),
  };
}

function configuredPart(
  { checks }: Setup,
  ownRequired: string[],
  config: RepositoryConfig,
): Terms['configured'] {
  return {
    checks: isEqual(checks, config.checks) ? checks : undefined,
    requiredChecks: difference(config.requiredChecks, ownRequired),
  };
}

/** Adds the config, once, to a schedule that was made before its folder was trusted. */
export function withConfig(
  { setup: before }: Terms,
  config: RepositoryConfig,
): Pick<Terms, 'setup' | 'configured'> {
  const setup = {
    ...before,
    checks: before.checks ?? config.checks,
    requiredChecks: union(before.requiredChecks, config.requiredChecks),
    worktree: config.worktree,
    sandbox: config.sandbox,
    configUnread: undefined,
  };
  return { setup, configured: configuredPart(setup, before.requiredChecks, config) };
}

function requireOptionsFit({ options, setup }: Terms, playbook: Playbook): void {
  const refuse = (reason: string, message: string): never =>
    refuseField('options', message, reason);
  if (options.onlyIfFailing && usersChecks({ setup }).length === 0)
    refuse('needs-check', 'To run only if a check fails, the schedule needs a check. Add one.');
  if (options.toBranch && worksApart(playbook))
    refuse(
      'several-results',
      `A ${playbook.name} run has several results, so you choose which goes to a branch.`,
    );
  if (setup.workIn === 'worktree' || worksApart(playbook)) return;
  if (options.toBranch)
    refuse('needs-worktree', 'For results to go straight to a branch, work in a worktree.');
  if (options.noWait)
    refuse(
      'needs-worktree',
      'Runs that do not wait for each other need their own files. Work in a worktree.',
    );
}

/** An edit may keep the rule that is `owed`, although its time has passed. */
export function triggerWithFuture(input: unknown, now: number, owed?: Trigger): Trigger {
  const rule = parseTrigger(input, now);
  if (hasNoTimeLeft({ rule, since: now }) && !isEqual(rule, owed))
    refuseField('date', 'That time has passed, so the schedule would never run.', 'never-due');
  return rule;
}
