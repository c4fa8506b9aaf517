import { findNodeAtLocation, getNodeValue, type Node } from 'jsonc-parser';
import * as z from 'zod';
import { parseJsonc } from '../base/jsonc';
import { lineAt } from '../base/prose';
import { sandboxModes } from '../model/sandbox';
import type { RepositoryConfig } from '../model/settings';
import { whenReadyChoices } from '../results/state/arrival';
import { allowWriteSchema, checksSchema, requiredChecksSchema } from '../tasks/rules/drafts';
import { keys, type Path, type Reading, validate, word } from './mistakes';

export const configFile = '.taskwright/config.jsonc';

const list = z.array(
  z.string('A command must be a string in double quotes.'),
  'The value must be a list, such as ["npm test"].',
);

/** media/config.schema.json says the same to the editor. */
const schema = keys(
  {
    $schema: z.string().optional(),
    workIn: word('folder', 'worktree').optional(),
    whenReady: word(...whenReadyChoices).optional(),
    unattended: z.boolean('The value must be true or false.').optional(),
    sandbox: word(...sandboxModes).optional(),
    allowWrite: allowWriteSchema.optional(),
    worktree: keys({
      copyFiles: z.array(z.string().trim().min(1)).default([]),
      setUpCommand: z.string().trim().default(''),
    }).optional(),
    requiredChecks: list.pipe(requiredChecksSchema).default([]),
    checks: list.pipe(checksSchema).optional(),
  },
  { worktree: ['copyFiles', 'setUpCommand'] },
).transform(
  ({ checks, requiredChecks, workIn, whenReady, worktree, unattended, sandbox, allowWrite }) => ({
    checks,
    requiredChecks,
    workIn,
    whenReady,
    worktree,
    ...(unattended !== undefined && { unattended }),
    ...((sandbox ?? allowWrite) && { sandbox: { mode: sandbox, allowWrite } }),
  }),
);

export function readConfig(saved: string): Reading<RepositoryConfig> {
  const text = saved.replace(/^\uFEFF/, '');
  const { tree, error } = parseJsonc(text);
  const fault = error ?? (tree && repeatedKeyIn(tree));
  if (fault)
    return {
      mistakes: [{ file: configFile, line: lineAt(text, fault.offset), message: fault.message }],
    };
  const lineOf = (path: Path): number => {
    const node = tree && findNodeAtLocation(tree, path);
    if (!node) return path.length > 0 ? lineOf(path.slice(0, -1)) : 1;
    return lineAt(text, (node.parent?.type === 'property' ? node.parent : node).offset);
  };
  return validate({ file: configFile, data: tree ? getNodeValue(tree) : {}, lineOf }, schema);
}

/** JSON keeps only the last, so the checks in the first would be lost. */
function repeatedKeyIn({
  type,
  children = [],
}: Node): { offset: number; message: string } | undefined {
  const seen = new Set<unknown>();
  for (const child of children) {
    const key: unknown = child.children?.[0]?.value;
    if (type === 'object' && seen.has(key))
      return {
        offset: child.offset,
        message: `"${String(key)}" appears twice. Merge the two entries.`,
      };
    seen.add(key);
    const inner = repeatedKeyIn(child);
    if (inner) return inner;
  }
  return undefined;
}
