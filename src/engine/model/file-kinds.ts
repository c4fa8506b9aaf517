// What a file's path says about its part in a project.

const manifests =
  /(^|\/)(package\.json|pnpm-workspace\.yaml|pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml|(requirements|constraints)[^/]*\.(txt|in)|requirements\/[^/]+|Cargo\.toml|go\.(mod|work)|Gemfile|[^/]+\.gemspec|composer\.json|pom\.xml|build\.gradle(\.kts)?|mix\.exs|pubspec\.yaml|Package\.swift|[^/]+\.csproj|deno\.jsonc?|\.gitmodules)$/;
const lockFiles =
  /(^|\/)([^/]+\.lock(b|file)?|[^/]+[-.]lock\.(json|ya?ml)|npm-shrinkwrap\.json|go\.sum|Package\.resolved)$/;

export function isLockFile(file: string): boolean {
  return lockFiles.test(file);
}

/** Whether a file is a manifest or a lock file, and so says what must be installed. */
export function namesDependencies(file: string): boolean {
  return manifests.test(file) || isLockFile(file);
}

export function isWorkflow(file: string): boolean {
  return /(^|\/)(\.(github|gitea|forgejo)\/(workflows|actions)\/.+|\.(circleci|buildkite|woodpecker|ci)\/.+|\.(gitlab-ci|travis|drone|cirrus)\.yml|(azure|bitbucket)-pipelines\.ya?ml|Jenkinsfile)$/.test(
    file,
  );
}

/** The names of the folders that tools fill, and that nobody writes by hand. */
export const dependencyAndCacheFolders =
  'node_modules bower_components .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox .gradle .next .nuxt .turbo .cache'.split(
    ' ',
  );

const toolFolders = new Set([...dependencyAndCacheFolders, 'site-packages', '.opencode']);
const outputFolders = new Set('dist build out target coverage htmlcov obj vendor'.split(' '));

export function isDependencyOrCache(file: string): boolean {
  return file.split('/').some((name) => toolFolders.has(name));
}

/** Whether a file that git ignores lies where builds, test runs and package managers write. */
export function isToolOutput(file: string): boolean {
  // Below `src`, a folder named `build` holds source code.
  const [outsideSources = ''] = file.split(/(?:^|\/)src\//);
  return (
    isDependencyOrCache(file) ||
    outsideSources.split('/').some((name) => outputFolders.has(name)) ||
    file.includes('.egg-info/') ||
    /\.(pyc|o|class|tsbuildinfo)$|(^|\/)\.(coverage|eslintcache|DS_Store)$/.test(file)
  );
}

export function isSourceCode(file: string): boolean {
  return /\.([cm]?[jt]sx?|py|pyi|rs|go|rb|php|java|kt|scala|swift|cs|c|cc|cpp|h|hpp|ex|exs|dart|lua|sh|sql|vue|svelte|s?css)$/.test(
    file,
  );
}
