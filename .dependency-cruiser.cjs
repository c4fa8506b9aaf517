// The layers of docs/architecture.md. `npm run lint` fails on an import against them.

/** From the bottom. The folders on one line may import each other, but never in a circle of files. */
const layers = [
  ['base'],
  ['model', 'usage/state', 'results/state', 'schedules/state'],
  ['evidence'],
  ['prompts'],
  ['reports', 'usage/views', 'results/views'],
  ['tasks/rules', 'results/rules'],
  ['schedules/rules'],
  ['schedules/views'],
  ['playbooks'],
  ['repository'],
  ['tasks/loop'],
  ['usage/effects'],
  ['results/effects'],
  ['schedules/effects'],
  ['project'],
  ['api'],
  ['adapters'],
  ['runner'],
];

const programs = '^src/engine/adapters/programs\\.ts$';
const engine = (folders) => `^src/engine/(${folders.join('|')})/`;
const packages = (...names) => `(^|node_modules/)(${names.join('|')})(/|$)`;
const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

const layerRules = layers.flatMap((layer, index) =>
  layer.map((folder) =>
    forbid(
      `${folder}-imports-only-from-below`,
      'A folder of the engine imports only from those below it.',
      { path: engine([folder]) },
      { path: '^src/', pathNot: engine(layers.slice(0, index + 1).flat()) },
    ),
  ),
);

module.exports = {
  forbidden: [
    ...layerRules,
    forbid(
      'no-circles',
      'No files import each other in a circle, even for types.',
      {},
      { circular: true },
    ),
    forbid(
      'engine-files-are-in-a-layer',
      'Add a new folder to the layers in this file.',
      { path: '^src/engine/', pathNot: engine(layers.flat()) },
      {},
    ),
    forbid(
      'clients-import-the-api',
      'A client knows the engine only through these six files, and starts processes as the engine does.',
      { path: '^src/', pathNot: '^src/engine/' },
      {
        path: '^src/engine/',
        pathNot: ['^src/engine/api/(project|views|client|errors|text|drafts)\\.ts$', programs],
      },
    ),
    forbid(
      'io-is-in-adapters',
      'Outside adapters/ and runner/, the engine imports only the Node modules that do no I/O.',
      {
        path: '^src/engine/',
        pathNot: [engine(['adapters', 'runner']), '^src/engine/api/client\\.ts$'],
      },
      { dependencyTypes: ['core'], pathNot: '^(path|crypto|buffer)$' },
    ),
    forbid(
      'rules-call-no-port',
      'A rule is given facts. Call the port in tasks/loop or in the effects/ of the feature.',
      { path: '^src/engine/[^/]+/(rules|state|views)/' },
      { path: ['^src/engine/model/(ports|git-ports)\\.ts$', packages('crypto', 'nanoid')] },
    ),
    forbid(
      'adapters-stand-apart',
      'Put what two adapters share in a file directly under adapters/, or have the runner inject it.',
      { path: '^src/engine/adapters/(?:([^/]+)/|[^/]+$)' },
      { path: '^src/engine/adapters/[^/]+/', pathNot: '^src/engine/adapters/$1/' },
    ),
    forbid(
      'processes-start-in-one-file',
      "Use adapters/programs.ts, which turns off tinyexec's changes to the environment.",
      { path: '^src/', pathNot: programs },
      { path: packages('tinyexec', 'child_process'), dependencyTypesNot: ['type-only'] },
    ),
    forbid(
      'engine-knows-no-editor',
      'The engine runs in a process that has no editor.',
      { path: '^src/engine/' },
      { path: packages('vscode', '@types/vscode') },
    ),
    forbid(
      'opencode-is-behind-its-adapter',
      'The rest of the engine knows only the Runtime port.',
      { path: '^src/', pathNot: '^src/engine/adapters/opencode/' },
      { path: packages('@opencode-ai/sdk', '@opencode/client') },
    ),
    forbid(
      'toolkit-is-in-one-file',
      'The toolkit is archived upstream, so one file wraps it and can replace it.',
      { pathNot: '^src/webviews/pages/controls\\.tsx$' },
      { path: packages('@vscode/webview-ui-toolkit') },
    ),
    forbid(
      'nothing-imports-the-entry-point',
      'extension.ts only wires the other files together.',
      {},
      { path: '^src/extension\\.ts$' },
    ),
    forbid(
      'source-stands-alone',
      'dev/, scripts/ and bench/ are not part of the package.',
      { path: '^src/' },
      { path: '^(dev|scripts|bench)/' },
    ),
    forbid(
      'dev-is-below-its-users',
      'scripts/ and bench/ import dev/, and never the other way round.',
      { path: '^dev/' },
      { path: '^(scripts|bench)/' },
    ),
    forbid(
      'only-tests-import-tests',
      'Code that tests share with scripts or benchmarks belongs in dev/.',
      { pathNot: '^test/' },
      { path: '^test/' },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'default'],
    },
  },
};
