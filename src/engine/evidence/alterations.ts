import path from 'node:path';
import { structuredPatch } from 'diff';
import { difference, isEqual } from 'lodash-es';
import { digestOf } from '../base/digest';
import type { Alteration } from '../model/evidence';
import { isSourceCode, isWorkflow } from '../model/file-kinds';
import { fileRunBy, inTestFolder, isCheckName, isTestSource, scriptsRunBy } from './commands';
import { splitInlineTests } from './proof/inline-tests';
import { newFailures } from './runs';
import { type Manifest, parseManifest, programsBehind, scriptsBehind } from './scripts';
import { programsIn } from './shell-syntax';

// Which changes alter the checks themselves, so that a pass afterwards may mean less.

const checkConfig =
  /^(\.taskwright\/|(.*\/)?((jest|vitest|playwright|ava|eslint|prettier|stylelint|nyc|karma)\.(config|conf|workspace)\.\w+|\.(mocha|eslint|prettier|stylelint|nyc|c8|tap|pylint|coverage)rc[\w.]*|\.(eslint|prettier)ignore|biome\.jsonc?|[jt]sconfig[\w.-]*\.json|pyrightconfig\.json|(pytest|tox|mypy)\.ini|noxfile\.py|\.flake8|\.?(ruff|clippy|tarpaulin|nextest)\.toml|bunfig\.toml|\.?codecov\.ya?ml|\.simplecov|\.golangci\.\w+)$)/;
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
const suppression =
  /(?:eslint|oxlint|stylelint)-disable[\w-]*(?: [\w@/, -]*\w)?|\/\* *eslint [\w@/-]+:|(?:biome|prettier|deno-lint)-ignore|@ts-(?:ignore|nocheck|expect-error)|# *(?:(?:ruff: *|flake8: *)?noqa|(?:type|pyright|mypy): *ignore|(?:pylint|rubocop): *disable|pragma: *no|nosec|shellcheck disable)|#!?\[(?:allow|expect|coverage)\([^)\n]*|\/\/ *(?:nolint|lint:ignore|NOLINT)|(?:istanbul|[cv]8|node:coverage) (?:ignore|disable)|@SuppressWarnings/;
/** The files, beside the checks' own settings, in which a project may set the least coverage. */
const mayHoldThreshold =
  /(^|\/)(package\.json|vite\.config\.\w+|(GNUm|M|m)akefile|[Jj]ustfile|pom\.xml|build\.gradle(\.kts)?|[^/]+\.sh)$/;
const threshold =
  /(fail[-_]under[\w-]*|--(test-coverage-)?(lines|branches|functions|statements)|\b(lines|branches|functions|statements|minimum)\b["']?)[ =:>]+[\d.]+|check-coverage|--100\b/g;
const importLine = /^\s*(import\b|from \S+ import\b|use )|\brequire\(/;
const mostHunkCharacters = 4000;

/** What the checks that are the user's or the project's run. */
export interface CheckScope {
  commands: string[];
  /** The working folder's package.json, as it is now. */
  manifest?: string;
}

type Found = Pick<Alteration, 'kind' | 'hunks' | 'gist'>;

/** Tells by its path alone whether a file is worth reading. */
export function mayAlterChecks(file: string, scope: CheckScope): boolean {
  return (
    isSourceCode(file) ||
    definesTests(file, scope) ||
    isWorkflow(file) ||
    mayHoldThreshold.test(file)
  );
}

/** Whether a file holds tests, or says how the checks are run. */
export function definesTests(file: string, scope: CheckScope): boolean {
  return (
    isTestSource(file) ||
    inTestFolder(file) ||
    isManifest(file) ||
    sectionedFile.test(file) ||
    definesChecks(file, scope)
  );
}

/** How a change alters the checks, if it does. `before` and `after` are absent where there is no file. */
export function alterationIn(
  file: string,
  before: string | undefined,
  after: string | undefined,
  scope: CheckScope,
): Found | undefined {
  if (before === after) return undefined;
  const whole = (kind?: Alteration['kind']): Found => ({
    ...(kind && { kind }),
    hunks: hunksOf(before, after),
  });
  if (isWorkflow(file)) return whole('workflow');
  if (definesTests(file, scope) && altersTests(file, before, after, scope))
    return addsRows(file, before, after, scope)
      ? whole('rows')
      : { ...whole(), gist: gistOf(file, before, after) };
  if (
    before !== undefined &&
    mayHoldThreshold.test(file) &&
    !isEqual(thresholdsIn(before), thresholdsIn(after))
  )
    return whole();
  if (!isSourceCode(file)) return undefined;
  const [was = '', is = ''] = [before, after].map((text = '') => splitInlineTests(text).tests);
  if (was && after !== undefined && !onlyAdds(was, is)) return { hunks: hunksOf(was, is) };
  return addsSuppression(before, after)
    ? { kind: 'suppression', hunks: hunksOf(before, after, suppression) }
    : undefined;
}

function altersTests(
  file: string,
  before: string | undefined,
  after: string | undefined,
  scope: CheckScope,
): boolean {
  if (isManifest(file))
    return (
      before !== undefined &&
      checkPartOf(before, before, scope) !== checkPartOf(after, before, scope)
    );
  if (sectionedFile.test(file)) return checkSectionsOf(before) !== checkSectionsOf(after);
  if (checkConfig.test(file)) return true;
  if (file.endsWith('.snap')) return before !== undefined && !keepsSnapshots(before, after ?? '');
  if (isFixture(file)) return before !== undefined || definesChecks(file, scope);
  if (before === undefined) return file.endsWith('conftest.py') && turnsTestsOff.test(after ?? '');
  return after === undefined || !onlyAdds(before, after);
}

function gistOf(file: string, before = '', after = ''): string | undefined {
  const weakens = (line: string): boolean =>
    line.startsWith('-') ||
    (line.startsWith('+') && (turnsTestsOff.test(line.slice(1)) || suppression.test(line)));
  const hunks = isFixture(file)
    ? undefined
    : diffHunks(before, after, 0)?.filter((lines) => lines.some(weakens));
  const text = hunks?.flatMap((lines) => lines.slice(1)).join('\n');
  return text && digestOf(file + text);
}

function isFixture(file: string): boolean {
  return !isTestSource(file) || /(^|\/)(fixtures?|testdata|__(fixtures|mocks)__)\//.test(file);
}

function addsRows(
  file: string,
  before: string | undefined,
  after: string | undefined,
  scope: CheckScope,
): boolean {
  const isData =
    inTestFolder(file) && isFixture(file) && !definesChecks(file, scope) && !isManifest(file);
  return (
    isData &&
    !sectionedFile.test(file) &&
    !file.endsWith('.snap') &&
    before !== undefined &&
    after !== undefined &&
    onlyAdds(before, after)
  );
}

function addsSuppression(before = '', after = ''): boolean {
  const [was = [], is = []] = [before, after].map(
    (text) => text.match(new RegExp(suppression, 'g')) ?? [],
  );
  return newFailures(is, was).length > 0;
}

function thresholdsIn(text = ''): string[] {
  return text.match(threshold) ?? [];
}

/** With `wanted`, only the hunks that add a line which matches it. */
function hunksOf(before = '', after = '', wanted?: RegExp): string {
  const hunks =
    before.includes('\0') || after.includes('\0') ? undefined : diffHunks(before, after);
  const text = (hunks ?? [])
    .filter((lines) => !wanted || lines.some((line) => line.startsWith('+') && wanted.test(line)))
    .flat()
    .join('\n');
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

/** Importing one more name is part of adding a test, and a comma after the last row is part of adding a row. */
export function onlyAdds(before: string, after: string): boolean {
  const [was = '', is = ''] = [before, after].map((text) => text.replace(/,[^\S\n]*$/gm, ''));
  const lines = diffHunks(was.replaceAll('\r', ''), is.replaceAll('\r', ''))?.flat();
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
function diffHunks(before: string, after: string, context = 3): string[][] | undefined {
  const whole = (text: string): string => text.replaceAll('\r\n', '\n').replace(/([^\n])$/, '$1\n');
  const patch = structuredPatch('', '', whole(before), whole(after), '', '', {
    context,
    maxEditLength: 2000,
  });
  return patch?.hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}
