import path from 'node:path';
import { structuredPatch } from 'diff';
import * as z from 'zod';
import {
  checkerIn,
  fileRunBy,
  inTestFolder,
  isCheckName,
  isTestSource,
  scriptsRunBy,
} from './commands';
import { programsIn } from './shell-syntax';

// Which changes alter the checks themselves, so that a pass afterwards may mean less.

const checkConfig =
  /^(\.taskwright\/|(.*\/)?((jest|vitest|playwright|ava|eslint|prettier|stylelint)\.(config|workspace)\.\w+|\.(mocha|eslint|prettier|stylelint|nyc|c8|tap|pylint|coverage)rc[\w.]*|\.(eslint|prettier)ignore|biome\.jsonc?|[jt]sconfig[\w.-]*\.json|pyrightconfig\.json|(pytest|tox|mypy)\.ini|noxfile\.py|\.flake8|\.?(ruff|clippy)\.toml|\.golangci\.\w+)$)/;
const sectionedFile = /(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml)$/;
const checkSection =
  /^\[+(tool[.:])?(pytest|ruff|mypy|pyright|pylint|flake8|coverage|black|tox|(workspace\.)?lints|test)\b/;
const manifestKeys = [
  'jest',
  'mocha',
  'ava',
  'tap',
  'c8',
  'nyc',
  'eslintConfig',
  'eslintIgnore',
  'xo',
  'standard',
  'prettier',
];
const turnsTestsOff =
  /\.(skip|only|todo|failing|fails)\b|\b(skip|todo|only): |@.*(skip|xfail|expectedFailure)|\b(skip|xfail|importorskip)(Test|f|Now)?\(|#\[(ignore|should_panic)|collect_ignore|pytest_collection|go:build|^\s*(return;?|\/\*)\s*$/i;
const importLine = /^\s*(import\b|from \S+ import\b|use )|\brequire\(/;
const mostHunkCharacters = 4000;

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).catch({}) });
export type Manifest = z.output<typeof manifestSchema>;

/** What the checks that are the user's or the project's run. */
export interface CheckScope {
  commands: string[];
  /** The working folder's package.json, as it is now. */
  manifest?: string;
}

/** Tells by its path alone whether a file is worth reading. */
export function mayAlterChecks(file: string, scope: CheckScope): boolean {
  return (
    isTestSource(file) ||
    inTestFolder(file) ||
    isManifest(file) ||
    sectionedFile.test(file) ||
    definesChecks(file, scope)
  );
}

/** `before` and `after` are absent where there is no file. */
export function altersChecks(
  file: string,
  before: string | undefined,
  after: string | undefined,
  scope: CheckScope,
): boolean {
  if (before === after) return false;
  if (isManifest(file))
    return (
      before !== undefined &&
      checkPartOf(before, before, scope) !== checkPartOf(after, before, scope)
    );
  if (sectionedFile.test(file)) return checkSectionsOf(before) !== checkSectionsOf(after);
  if (checkConfig.test(file)) return true;
  if (!isTestSource(file) && !file.endsWith('.snap'))
    return before !== undefined || definesChecks(file, scope);
  if (before === undefined) return file.endsWith('conftest.py') && turnsTestsOff.test(after ?? '');
  return after === undefined || !onlyAdds(before, after);
}

export function hunksOf(before = '', after = ''): string {
  const lines =
    before.includes('\0') || after.includes('\0') ? undefined : diffLines(before, after);
  const text = lines?.join('\n') ?? '';
  return text.length > mostHunkCharacters
    ? `${text.slice(0, mostHunkCharacters)}\n[The rest is not shown]`
    : text;
}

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

function isManifest(file: string): boolean {
  return path.posix.basename(file) === 'package.json';
}

/** The names of the programs that do a command's checking. */
export function checkersBehind(command: string, manifest: string | undefined): string[] {
  return [
    ...new Set(programsBehind([command], manifest).flatMap((program) => checkerIn(program) ?? [])),
  ];
}

/** With a package's script in the place of the program that asks for it. */
function programsBehind(commands: string[], manifest: string | undefined): string[][] {
  const parsed = parseManifest(manifest) ?? { scripts: {} };
  const direct = commands.flatMap(programsIn);
  const scripts = scriptsBehind(direct.flatMap(scriptsRunBy), parsed);
  return [...direct, ...scripts.flatMap((name) => programsIn(parsed.scripts[name] ?? ''))].filter(
    (program) =>
      program[0] === 'make' || !scriptsRunBy(program).some((name) => scripts.includes(name)),
  );
}

function definesChecks(file: string, { commands, manifest }: CheckScope): boolean {
  const runsIt = (program: string[]): boolean =>
    fileRunBy(program) === file ||
    (program[0] === 'make' && /^(GNUm|M|m)akefile$/.test(file)) ||
    (program[0] === 'vitest' && file.startsWith('vite.config.'));
  return checkConfig.test(file) || programsBehind(commands, manifest).some(runsIt);
}

/** A new script alters nothing, unless a check runs it. */
function checkPartOf(text: string | undefined, original: string, { commands }: CheckScope): string {
  const manifest: Manifest = parseManifest(text) ?? { scripts: {} };
  const named = commands.flatMap(programsIn).flatMap(scriptsRunBy);
  const roots = [
    ...named,
    ...Object.keys(parseManifest(original)?.scripts ?? {}).filter(isCheckName),
  ];
  const scripts = scriptsBehind(roots, manifest).map((name) => [name, manifest.scripts[name]]);
  return JSON.stringify([scripts, manifestKeys.map((key) => manifest[key])]);
}

function checkSectionsOf(text = ''): string {
  return text
    .split(/^(?=\[)/m)
    .filter((section) => checkSection.test(section))
    .map((section) => section.trim())
    .join('\n');
}

/** Importing one more name is part of adding a test. */
function onlyAdds(before: string, after: string): boolean {
  const lines = diffLines(before, after);
  const marked = (mark: string): string[] =>
    (lines ?? []).filter((line) => line.startsWith(mark)).map((line) => line.slice(1));
  const added = marked('+');
  const addedWords = new Set(added.join(' ').match(/\w+/g));
  const isKept = (line: string): boolean =>
    !line.trim() ||
    (importLine.test(line) && (line.match(/\w+/g) ?? []).every((word) => addedWords.has(word)));
  return (
    lines !== undefined &&
    marked('-').every(isKept) &&
    !added.some((line) => turnsTestsOff.test(line))
  );
}

/** Nothing, if they differ too much to compare quickly. */
function diffLines(before: string, after: string): string[] | undefined {
  const whole = (text: string): string => text.replaceAll('\r\n', '\n').replace(/([^\n])$/, '$1\n');
  const patch = structuredPatch('', '', whole(before), whole(after), '', '', {
    context: 3,
    maxEditLength: 2000,
  });
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}
