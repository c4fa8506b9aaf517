import path from 'node:path';
import type { CommandOutcome } from '../model/evidence';
import { programsIn, writersIn } from './shell-syntax';

/** `look` proves and blocks nothing, `check` is plainly a test, lint, type or build run. */
export type CommandKind = 'look' | 'check' | 'other';

const words = (text: string): Set<string> => new Set(text.split(' '));

const lookers = words(
  ': true echo printf cd pwd sleep export ls cat head tail wc grep egrep rg find tree stat file which type printenv sort uniq cut nl du date whoami uname',
);
const gitLookers = words('status diff log show grep blame ls-files rev-parse branch');
const testRunners = words(
  'jest vitest mocha ava uvu tap tape pytest py.test unittest tox nox rspec phpunit ctest',
);
const linters = words(
  'eslint oxlint stylelint xo standard vue-tsc flake8 mypy pyright pylint golangci-lint shellcheck',
);
const checkers = new Set([...testRunners, ...linters, 'tsc']);
/** Programs that check only when one of these words follows. */
const checkingWords: Partial<Record<string, RegExp>> = {
  node: /^(--test|--check|-c)$/,
  deno: /^(test|lint|check)$/,
  go: /^(test|vet|build)$/,
  cargo: /^(test|nextest|check|clippy|build|--check)$/,
  ruff: /^(check|--check)$/,
  biome: /^(check|lint|ci)$/,
  prettier: /^(--check|-c)$/,
  black: /^--check$/,
  playwright: /^test$/,
  dotnet: /^(test|build)$/,
  mvn: /^(test|verify)$/,
  gradle: /^(test|check|build)$/,
  gradlew: /^(test|check|build)$/,
};
const checkNames = words(
  't test tests spec e2e lint typecheck types tsc check verify build compile vet',
);
const scriptRunners = words('npm pnpm yarn bun make just');
const interpreters = /^(node|tsx|python[\d.]*|sh|bash|ruby)$/;
const launcher =
  /^((npx|bunx|env|time|nice|timeout \S+|(uv|poetry|pdm|hatch|pipenv) run|(npm|pnpm|yarn|bundle) exec)( --?[\w-]*| \w+=\S*)*|\S*python[\d.]*( -\w+)* -m) /;

/** The name of a script or target that checks. */
export function isCheckName(name: string): boolean {
  const parts = name.split(/[:_-]/);
  return (
    parts.some((part) => checkNames.has(part)) &&
    !parts.some((part) => /^(watch|fix|update|dev)$/.test(part))
  );
}

/** Whether it never ends, or rewrites what it should only judge. */
export function watchesOrFixes(program: string[]): boolean {
  return (
    program.some((word) =>
      /^(--watch(All)?(=true)?|watch|nodemon|--fix|--write|-u|--update(Snapshot|-snapshots)?)$/.test(
        word,
      ),
    ) ||
    (program[0] === 'tsc' && program.includes('-w'))
  );
}

export function kindOf(command: string): CommandKind {
  const kinds = programsIn(command).map(kindOfProgram);
  return kinds.includes('check') ? 'check' : kinds.includes('other') ? 'other' : 'look';
}

/** Whether a program only reads the code, and so leaves nothing that another check needs. */
export function isLinter(launched: string[]): boolean {
  const program = withoutLauncher(launched);
  return (
    linters.has(program[0] ?? '') ||
    /^(tsc .*--noEmit|(ruff|biome|prettier|black) |(go|deno|cargo) (vet|lint|check|clippy|fmt)\b)/.test(
      program.join(' '),
    )
  );
}

export function isBuild(launched: string[]): boolean {
  const line = withoutLauncher(launched).join(' ');
  return !isLinter(launched) && /^(tsc|make$)|^\S+( run)? (build|compile)\b/.test(line);
}

/** The programs in a command that check, each as one line. */
export function checksIn(command: string): string[] {
  return programsIn(command)
    .filter((program) => kindOfProgram(program) === 'check')
    .map((program) => program.join(' '));
}

/** Whether it may change what a check depends on, perhaps in files that git ignores. */
export function mayChangeThings(command: string): boolean {
  return (
    programsIn(command).some((program) => kindOfProgram(program) === 'other') ||
    writersIn(command).length > 0
  );
}

export function installsPackages(command: string): boolean {
  const install =
    /^(npm|pnpm|yarn|bun|pip3?|uv|poetry|pdm|bundle|composer)( \S+)? (i|ci|install|add|up|update|upgrade|sync|remove|uninstall)\b/;
  return programsIn(command).some((program) => install.test(withoutLauncher(program).join(' ')));
}

function kindOfProgram(launched: string[]): CommandKind {
  const program = withoutLauncher(launched);
  const [name = '', ...rest] = program;
  const operands = rest.filter((word) => !word.startsWith('-'));
  const asksAboutItself =
    rest.some((word) => /^--(version|help)$/.test(word)) ||
    (/^(-[vVh]|version)$/.test(rest.join(' ')) && !checkers.has(name));
  if (asksAboutItself || lookers.has(name) || (name === 'git' && gitLookers.has(operands[0] ?? '')))
    return 'look';
  if (watchesOrFixes(program)) return 'other';
  const checks =
    checkers.has(name) ||
    (name === 'make' && operands.length === 0) ||
    rest.some((word) => Object.hasOwn(checkingWords, name) && checkingWords[name]?.test(word)) ||
    scriptsRunBy(program).some(isCheckName) ||
    isTestSource(fileRunBy(launched) ?? '');
  return checks ? 'check' : 'other';
}

function withoutLauncher(program: string[]): string[] {
  const named = program.map((word, index) => (index === 0 ? programName(word) : word));
  const [prefix] = launcher.exec(named.join(' ')) ?? [];
  return prefix ? withoutLauncher(named.slice(prefix.split(' ').length - 1)) : named;
}

/** Without its folder, and without the ending that it has on Windows. */
export function programName(word: string): string {
  return path.posix.basename(word).replace(/\.(exe|cmd|bat)$/i, '');
}

/** The scripts or targets that a package manager or `make` may be asked for. */
export function scriptsRunBy(launched: string[]): string[] {
  const [name = '', ...rest] = withoutLauncher(launched);
  const operands = rest.filter((word) => !word.startsWith('-'));
  if (/^(npm-run-all|run-[sp])$/.test(name)) return operands;
  const installs = /^(i|install|ci|add|remove|uninstall|view|info|ls|why)$/.test(operands[0] ?? '');
  return scriptRunners.has(name) && !installs ? operands : [];
}

/** The project's own file that a program runs, as `lint.js` in `node lint.js src`. */
export function fileRunBy([name = '', ...rest]: string[]): string | undefined {
  const interpreted = interpreters.test(programName(name));
  if (interpreted && rest.some((word) => /^(-[cemp]|--(check|test|eval))$/.test(word)))
    return undefined;
  const file = interpreted
    ? rest.find((word) => !word.startsWith('-'))
    : name.includes('/')
      ? name
      : undefined;
  return file && path.posix.normalize(file);
}

/** What a program is known by, for telling two checks of one kind without their results. */
export function checkerIn(launched: string[]): string | undefined {
  if (kindOfProgram(launched) === 'look') return undefined;
  const [name = '', ...rest] = withoutLauncher(launched);
  const mode =
    Object.hasOwn(checkingWords, name) &&
    rest.find((word) => !word.startsWith('-') || checkingWords[name]?.test(word));
  return [name, scriptsRunBy(launched).find(isCheckName) ?? mode].filter(Boolean).join(' ');
}

export function isTestSource(file: string): boolean {
  if (!/\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|sh|c|cc|cpp|swift)$/.test(file)) return false;
  return (
    inTestFolder(file) ||
    /(^|\/)((tests?|conftest)([_-][^/]*)?|[^/]*[._-](tests?|spec))\.\w+$/.test(file)
  );
}

export function inTestFolder(file: string): boolean {
  return /(^|\/)(tests?|specs?|e2e|testdata|fixtures?|snapshots|__(tests|fixtures|snapshots|mocks)__)\//i.test(
    file,
  );
}

/** How shells, package managers and interpreters say that what they were asked to run is not there. */
const notThere = [
  /Missing script|ERR_PNPM_NO_SCRIPT|Command "[^"]+" not found|Couldn't find a script|Script not found/i,
  /could not determine executable to run|npx canceled due to missing packages/,
  /No rule to make target '[^']+'\.|no such command:|Failed to spawn:/,
  /python[\d.]*(\.exe)?: (No module named|can't open file)/,
  /code: 'MODULE_NOT_FOUND',\s+requireStack: \[\]/,
  /^Could not find '|Could not read package\.json|could not find `Cargo\.toml`|: directory not found$/m,
  /^ERROR: (file or directory )?not found: |^No files matching the pattern/m,
  /is not recognized as (an internal or external command|(the|a) name of a cmdlet)/,
];

/** 126 and 127 are the shell's own statuses for a command that it could not run. */
export function couldNotRun({ exit, output, results }: CommandOutcome): boolean {
  if (typeof exit !== 'number' || exit === 0) return false;
  if (results && (results.passed || results.failed || results.skipped)) return false;
  return exit === 126 || exit === 127 || notThere.some((pattern) => pattern.test(output));
}
