import fs from 'node:fs';
import path from 'node:path';
import which from 'which';

interface Cache {
  /** A missing cache is created only if one of these is on PATH, so that the home gains no clutter. */
  programs: string[];
  /** The variable that moves `base`, and where that is in the home by default. */
  base: [variable: string, usual: string];
  /** The parts of `base` that are caches, where it also holds programs or logins. */
  parts?: string[];
}

const caches: Cache[] = [
  // pip, uv, Poetry, Go, Yarn 1, Deno, Playwright, Bazel and many more keep theirs here.
  { programs: ['sh'], base: ['XDG_CACHE_HOME', '.cache'] },
  { programs: ['npm'], base: ['npm_config_cache', '.npm'] },
  { programs: ['pnpm'], base: ['PNPM_HOME', '.local/share/pnpm'], parts: ['store', '.tools'] },
  { programs: ['pnpm'], base: ['XDG_STATE_HOME', '.local/state'], parts: ['pnpm'] },
  { programs: ['yarn'], base: ['YARN_GLOBAL_FOLDER', '.yarn/berry'] },
  { programs: ['bun'], base: ['BUN_INSTALL', '.bun'], parts: ['install/cache'] },
  { programs: ['cargo'], base: ['CARGO_HOME', '.cargo'], parts: ['registry', 'git'] },
  { programs: ['go'], base: ['GOPATH', 'go'], parts: ['pkg'] },
  { programs: ['mvn'], base: ['MAVEN_USER_HOME', '.m2'], parts: ['repository', 'wrapper'] },
  { programs: ['gradle'], base: ['GRADLE_USER_HOME', '.gradle'] },
  { programs: ['dotnet'], base: ['NUGET_PACKAGES', '.nuget/packages'] },
  { programs: ['dotnet'], base: ['XDG_DATA_HOME', '.local/share'], parts: ['NuGet'] },
  { programs: ['dart', 'flutter'], base: ['PUB_CACHE', '.pub-cache'] },
  { programs: ['mix'], base: ['HEX_HOME', '.hex'], parts: ['packages'] },
  { programs: [], base: ['XDG_DATA_HOME', '.local/share'], parts: ['virtualenv'] },
  { programs: [], base: ['CCACHE_DIR', '.ccache'] },
  { programs: [], base: ['HOME', '.'], parts: ['.ivy2/cache', '.sbt/boot', '.bundle/cache'] },
  { programs: [], base: ['HOME', '.'], parts: ['.composer/cache', '.conda/pkgs', '.pnpm-store'] },
  { programs: [], base: ['HOME', '.'], parts: ['Library/Caches', 'Library/pnpm/store'] },
  { programs: [], base: ['HOME', '.'], parts: ['Library/Developer/Xcode/DerivedData'] },
];

/** Each of these moves a cache out of the folders above. */
const cacheVariables = [
  'CARGO_TARGET_DIR',
  'DENO_DIR',
  'GOCACHE',
  'GOMODCACHE',
  'NPM_CONFIG_CACHE',
  'PIP_CACHE_DIR',
  'PLAYWRIGHT_BROWSERS_PATH',
  'POETRY_CACHE_DIR',
  'SCCACHE_DIR',
  'UV_CACHE_DIR',
  'YARN_CACHE_FOLDER',
];

/** The caches of the usual package managers and build tools. A tool could not create its own inside the sandbox, so this does. */
export function prepareCaches(home: string, env: NodeJS.ProcessEnv): string[] {
  const isInstalled = (program: string): boolean =>
    which.sync(program, { path: env.PATH, nothrow: true }) !== null;
  const known = caches.flatMap(({ programs, base: [variable, usual], parts = ['.'] }) => {
    const base = env[variable]?.split(path.delimiter)[0] || usual;
    const folders = parts.map((part) => path.resolve(home, base, part));
    if (!folders.every(fs.existsSync) && programs.some(isInstalled)) folders.forEach(tryToCreate);
    return folders;
  });
  const moved = cacheVariables
    .map((name) => env[name] ?? '')
    .filter((folder) => path.isAbsolute(folder));
  moved.forEach(tryToCreate);
  return [...known, ...moved];
}

/** What lies in those caches, and is run or read as settings outside the sandbox. */
export function programsInCaches(home: string, env: NodeJS.ProcessEnv): string[] {
  const gradle = path.resolve(home, env.GRADLE_USER_HOME || '.gradle');
  return [
    path.resolve(home, env.XDG_CACHE_HOME || '.cache', 'opencode'),
    ...['gradle.properties', 'init.d', 'init.gradle'].map((name) => path.join(gradle, name)),
  ];
}

/** Node's own recursive mkdir never returns for a path in /proc. */
export function createFolder(folder: string): void {
  if (fs.existsSync(folder)) return;
  createFolder(path.dirname(folder));
  fs.mkdirSync(folder);
}

/** What cannot be created here could not be written outside the sandbox either. */
export function tryToCreate(folder: string): void {
  try {
    createFolder(folder);
  } catch {
    // The command that needs it says so.
  }
}
