import { kindOf, watchesOrFixes } from './commands';
import { parseManifest, scriptsBehind } from './scripts';
import { maskIn, programsIn } from './shell-syntax';

/** The text of a file at the top of a project, if it is there. */
export type ReadFile = (name: string) => string | undefined;

export interface Proposal {
  command: string;
  isTest: boolean;
}

/** The checks that a project's own files speak of. Builds come first, since tests may need them. */
export function proposeChecks(read: ReadFile): Proposal[] {
  const found = [fromPackage, fromPyproject, fromCargo, fromGo].flatMap((propose) => propose(read));
  // A Makefile beside those usually wraps them, and nothing should run twice.
  const lacking = fromMakefile(read).filter(
    ({ isTest }) => !found.some((each) => each.isTest === isTest),
  );
  return [...found, ...lacking].sort((a, b) => Number(a.isTest) - Number(b.isTest));
}

const lockFiles = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
};
const scriptNames = [
  'build',
  'typecheck',
  'type-check',
  'check-types',
  'tsc',
  'lint',
  'format:check',
  'check',
];

function fromPackage(read: ReadFile): Proposal[] {
  const manifest = parseManifest(read('package.json'));
  if (!manifest) return [];
  const manager =
    Object.entries(lockFiles).find(([file]) => read(file) !== undefined)?.[1] ?? 'npm';
  const isSound = (name: string): boolean => {
    const texts = scriptsBehind([name], manifest).map((each) => manifest.scripts[each] ?? '');
    return (
      texts.length > 0 &&
      !texts.some(
        (text) => text.includes('no test specified') || programsIn(text).some(watchesOrFixes),
      )
    );
  };
  const test = ['test', 'test:ci', 'test:run', 'test:unit'].find(isSound);
  const sound = [...scriptNames.filter(isSound), ...(test ? [test] : [])];
  const runs = (outer: string, inner: string): boolean =>
    outer !== inner && scriptsBehind([outer], manifest).includes(inner);
  // The tests stand by themselves, and nothing should run twice.
  const apart = sound.filter((name) => test === undefined || !runs(name, test));
  return apart
    .filter((name) => name === test || !apart.some((other) => runs(other, name)))
    .map((name) => ({
      // `bun test` is Bun's own runner, and `yarn check` Yarn's own command.
      command: name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`,
      isTest: name === test,
    }));
}

function fromPyproject(read: ReadFile): Proposal[] {
  const text = read('pyproject.toml');
  if (text === undefined) return [];
  const manager = ['uv', 'poetry', 'pdm'].find((name) => read(`${name}.lock`) !== undefined);
  const venv =
    ['.venv/bin/', '.venv/Scripts/'].find((folder) => read(`${folder}activate`) !== undefined) ??
    '';
  const configures = (tool: string): boolean =>
    new RegExp(String.raw`^\[tool\.${tool}\b`, 'm').test(text);
  const commands = [
    configures('ruff') && 'ruff check .',
    configures('mypy') && (/^files *=/m.test(text) ? 'mypy' : 'mypy .'),
    configures('pyright') && 'pyright',
    (/\bpytest\b/.test(text) || read('pytest.ini') !== undefined) && 'pytest',
  ];
  return commands
    .filter((command) => command !== false)
    .map((command) => ({
      command: (manager ? `${manager} run ` : venv) + command,
      isTest: command === 'pytest',
    }));
}

function fromCargo(read: ReadFile): Proposal[] {
  const text = read('Cargo.toml');
  if (text === undefined) return [];
  // Without this flag it stops at the first target that fails, and would hide the tests of the others.
  return [
    {
      command: `cargo test${/^\[workspace\]/m.test(text) ? ' --workspace' : ''} --no-fail-fast`,
      isTest: true,
    },
  ];
}

function fromGo(read: ReadFile): Proposal[] {
  if (read('go.mod') === undefined) return [];
  // Without -v it does not count the tests that pass or are skipped.
  return [
    { command: 'go vet ./...', isTest: false },
    { command: 'go test -v ./...', isTest: true },
  ];
}

function fromMakefile(read: ReadFile): Proposal[] {
  const text = read('Makefile') ?? read('GNUmakefile') ?? read('makefile') ?? '';
  const isSound = (target: string): boolean => {
    const [rule] = new RegExp(String.raw`^${target} *:(?!=).*(\r?\n\t.*)*`, 'm').exec(text) ?? [];
    return rule !== undefined && !watchesOrFixes(rule.split(/\s+/));
  };
  const test = ['test', 'tests', 'check'].find(isSound);
  return [...['lint', 'typecheck'].filter(isSound), ...(test ? [test] : [])].map((target) => ({
    command: `make ${target}`,
    isTest: target === test,
  }));
}

/** Why a check of the user's would pass whatever the code does, if that is so. */
export function whyCannotFail(command: string): string | undefined {
  return (
    maskIn(command, { pipefail: true }) ??
    (kindOf(command) === 'look' && !/grep|rg |--exit-code|--check|--quiet/.test(command)
      ? 'it only reads, and checks nothing'
      : undefined)
  );
}
