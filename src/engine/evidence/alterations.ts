import path from 'node:path';
import { structuredPatch } from 'diff';
import { difference } from 'lodash-es';
import { fileRunBy, inTestFolder, isCheckName, isTestSource, scriptsRunBy } from './commands';
import { type Manifest, parseManifest, programsBehind, scriptsBehind } from './scripts';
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
  /\.(skip|only|todo|failing|fails)\b|\b(skip|todo|only): |@.*(skip|xfail|expectedFailure)|\b(skip|xfail|importorskip)(Test|f|Now)?\(|#\[(ignore|should_panic)|collect_ignore|pytest_collection|go:build|\breturn;?\s*\}?\s*$|^\s*(\/\*\s*$|exit\b)|\b(process|sys|os)\.exit\(/i;
const importLine = /^\s*(import\b|from \S+ import\b|use )|\brequire\(/;
const mostHunkCharacters = 4000;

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
  if (file.endsWith('.snap')) return before !== undefined && !keepsSnapshots(before, after ?? '');
  if (!isTestSource(file) || /(^|\/)(fixtures?|testdata|__(fixtures|mocks)__)\//.test(file))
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

function isManifest(file: string): boolean {
  return path.posix.basename(file) === 'package.json';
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

/** A new test brings a new entry, and leaves the others as they were. */
function keepsSnapshots(before: string, after: string): boolean {
  const entriesOf = (text: string): string[] =>
    text
      .replaceAll('\r\n', '\n')
      .split(/^(?=exports\[)/m)
      .map((entry) => entry.trim());
  return difference(entriesOf(before), entriesOf(after)).length === 0;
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
