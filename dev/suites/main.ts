import { createRequire } from 'node:module';
import { interrupted } from '../interrupt';
import { requestedRun, runMocha } from './mocha';

async function main() {
  const run = requestedRun();
  if (run.launcher === 'node') return runMocha(run);
  // Loaded only here, so that the other suites do not pay for it.
  const { runInExtensionHost } = createRequire(__filename)('./host-launchers');
  return runInExtensionHost(run);
}

// A test that leaves a handle open must not hang the run. After Ctrl+C, the cleanup exits.
const exit = (code: number) =>
  interrupted.aborted || process.stdout.write('', () => process.exit(code));

// Mocha's API only prints these. Thrown, they fail the test that is running.
process.on('unhandledRejection', (reason) => {
  if (!interrupted.aborted) throw reason;
});

main().then(
  () => exit(0),
  (error: unknown) => {
    if (!interrupted.aborted) console.error(error);
    exit(1);
  },
);
