// What a command runs by way of package.json.

import * as z from 'zod';
import { checkerIn, scriptsRunBy } from './commands';
import { programsIn } from './shell-syntax';

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).catch({}) });
export type Manifest = z.output<typeof manifestSchema>;

export function parseManifest(text = ''): Manifest | undefined {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The names of the scripts that these run, at any depth, with their own. */
export function scriptsBehind(names: string[], { scripts }: Manifest): string[] {
  const found = new Set(names);
  for (const name of found) {
    if (!Object.hasOwn(scripts, name)) continue;
    for (const next of [
      `pre${name}`,
      `post${name}`,
      ...programsIn(scripts[name] ?? '').flatMap(scriptsRunBy),
    ]) {
      const prefix = next.includes('*') ? next.slice(0, next.indexOf('*')) : undefined;
      for (const each of prefix === undefined
        ? [next]
        : Object.keys(scripts).filter((key) => key.startsWith(prefix)))
        found.add(each);
    }
  }
  return [...found].filter((name) => Object.hasOwn(scripts, name));
}

/** The names of the programs that do a command's checking. */
export function checkersBehind(command: string, manifest: string | undefined): string[] {
  return [
    ...new Set(programsBehind([command], manifest).flatMap((program) => checkerIn(program) ?? [])),
  ];
}

/** With a package's script in the place of the program that asks for it. */
export function programsBehind(commands: string[], manifest: string | undefined): string[][] {
  const parsed = parseManifest(manifest) ?? { scripts: {} };
  const direct = commands.flatMap(programsIn);
  const scripts = scriptsBehind(direct.flatMap(scriptsRunBy), parsed);
  return [...direct, ...scripts.flatMap((name) => programsIn(parsed.scripts[name] ?? ''))].filter(
    (program) =>
      program[0] === 'make' || !scriptsRunBy(program).some((name) => scripts.includes(name)),
  );
}
