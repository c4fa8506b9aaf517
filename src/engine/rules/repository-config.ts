import * as z from 'zod';
import { readJsonc } from '../base/jsonc';
import { checksSchema, requiredChecksSchema } from './drafts';

export const configFile = '.taskwright/config.jsonc';

// A misspelt key would drop a check in silence, so only those that are known are taken.
const schema = z.strictObject({
  $schema: z.string().optional(),
  checks: checksSchema.optional(),
  requiredChecks: requiredChecksSchema.default([]),
  workIn: z.unknown().optional(),
  worktree: z.unknown().optional(),
});

export interface RepositoryConfig {
  checks?: string[];
  requiredChecks: string[];
}

export function parseConfig(text = ''): RepositoryConfig {
  const { checks, requiredChecks = [] } = readJsonc(text, schema.optional(), configFile) ?? {};
  return { checks, requiredChecks };
}
