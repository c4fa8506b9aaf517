import * as z from 'zod';
import { limits } from '../limits';
import { refuseField } from '../refusal';
import { type Defaults, freeze, parseFields } from '../tasks/draft';
import { leastRoom, roomFor } from './followed';
import { parseRule } from './rule';
import type { Terms } from './schedule';

export const onlyWhileOpen = 'Schedules fire only while a VS Code window has this folder open.';

const schema = z.object({
  rule: z.unknown(),
  sources: z
    .array(z.object({ id: z.string().regex(/^\w[\w-]{0,99}$/), title: z.string().max(1000) }))
    .max(
      limits.followedConversations,
      `A schedule can follow at most ${limits.followedConversations} conversations.`,
    )
    .default([]),
});

export function parseTerms(draft: unknown, defaults: Defaults): Terms {
  const frozen = freeze(draft, defaults);
  const { rule, sources } = parseFields(schema, draft);
  const lacking = leastRoom - roomFor(frozen);
  if (sources.length > 0 && lacking > 0) {
    refuseField(
      'sources',
      `The goal and notes leave no room for followed conversations, which share ${limits.followedCharacters.toLocaleString('en')} characters with them. Shorten them by ${lacking.toLocaleString('en')} characters, or follow none.`,
    );
  }
  return {
    ...frozen,
    rule: parseRule(rule),
    sources: [...new Map(sources.map((source) => [source.id, source])).values()],
  };
}
