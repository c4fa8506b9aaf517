import { chunk } from 'lodash-es';
import { git, joinWithNul, splitOnNul } from './git';

/** What the user's attributes and `core.autocrlf` say about some files. */
export interface MergeRules {
  /** Git converts the line endings of these files, so CRLF and LF are one. */
  converted: Set<string>;
  /** Both sides of a conflict in these files are kept. */
  union: string[];
}

export async function mergeRulesIn(cwd: string, files: string[]): Promise<MergeRules> {
  const ask = (args: string[], input?: string): Promise<string> =>
    git(args, { cwd, input }).catch(() => '');
  const [autocrlf, attributes] = await Promise.all([
    ask(['config', '--type=bool-or-str', 'core.autocrlf']),
    ask(['check-attr', '-z', '--stdin', 'merge', 'text', 'eol'], joinWithNul(files)),
  ]);
  const rules: MergeRules = { converted: new Set(), union: [] };
  for (const [file = '', , merge, , , text, , , eol] of chunk(splitOnNul(attributes), 9)) {
    const isText = text !== 'unspecified' || eol !== 'unspecified' || /true|input/.test(autocrlf);
    if (isText && text !== 'unset') rules.converted.add(file);
    if (merge === 'union') rules.union.push(file);
  }
  return rules;
}
