import type { ReadFile } from '../proposals';

/** With any of these, a recipe's line may not run the same way by itself. */
const beyondPlainRules =
  /^(-?include|export|if(n?eq|n?def)|define|SHELL|PATH|\.ONESHELL|\.EXPORT_ALL)/m;
const mostTargets = 50;

/** The lines that `make` would run for some targets, if the Makefile is plain enough to tell. */
export function recipeOf([program, ...targets]: string[], read: ReadFile): string[] | undefined {
  if (program !== 'make' || targets.some((each) => !/^\w[\w./-]*$/.test(each))) return undefined;
  const written = read('GNUmakefile') ?? read('makefile') ?? read('Makefile') ?? '';
  const text = written.replaceAll('\r\n', '\n').replace(/\\\n\s*/g, ' ');
  if (beyondPlainRules.test(text)) return undefined;
  const variables = new Map(
    [...text.matchAll(/^(\w+) *[:?]?= *([^#\n]*)/gm)].map(([, name, value]) => [
      name,
      value?.trim(),
    ]),
  );
  const rules = [...text.matchAll(/^(\w[\w./-]*) *:(?!=)([^#\n]*).*((?:\n\t.*)*)/gm)];
  const made = new Set<string>();

  const linesOf = (target: string): (string | undefined)[] => {
    if (made.has(target)) return [];
    const [rule, another] = rules.filter(([, name]) => name === target);
    // A target that is a file may be up to date.
    if (!rule || another || made.add(target).size > mostTargets || read(target) !== undefined)
      return [undefined];
    const [, , needs = '', recipe = ''] = rule;
    const lines = recipe
      .split('\n')
      .map((line) => line.trim().replace(/^@/, ''))
      .filter((line) => line && !line.startsWith('#'))
      .map((line) =>
        line.replace(/\$[({](\w+)[)}]/g, (all, name: string) => variables.get(name) ?? all),
      );
    return [...(needs.match(/\S+/g) ?? []).flatMap(linesOf), ...lines];
  };
  const lines = (targets.length > 0 ? targets : [rules[0]?.[1] ?? '']).flatMap(linesOf);
  const isPlain = (line?: string): line is string => line !== undefined && !/^[-+]|\$/.test(line);
  return lines.every(isPlain) ? lines : undefined;
}
