// The runner's process. It says one line once it has the folder, and exits at once if another has.

import fs from 'node:fs';
import { json } from 'node:stream/consumers';
import v8 from 'node:v8';
import { storeFolder } from '../api/client';
import { messageOf } from '../base/errors';
import { buildIn, launchRunner } from './builds';
import { Claim } from './claim';
import type { Launch } from './protocol';
import { Runner } from './runner';

// V8 would let garbage grow to three times the live heap. On the command line, a V8 that has
// dropped this flag would refuse to start.
v8.setFlagsFromString('--heap-growing-percent=30');

async function run(): Promise<void> {
  const { isGoBetween, ...launch } = (await json(process.stdin)) as Launch;
  if (isGoBetween) return launchRunner(buildIn(__dirname), launch);
  const root = storeFolder(launch.home, launch.directory);
  fs.mkdirSync(root, { recursive: true, mode: 0o700 });
  const claim = await Claim.take(root, buildIn(__dirname));
  if (!claim) return;

  const runner = new Runner(launch, claim, () => process.exit(0));
  const log = (error: unknown): void => runner.log.error((error as Error).stack ?? String(error));
  process.on('unhandledRejection', log).on('uncaughtExceptionMonitor', log);
  // Whoever started it has stopped reading by now.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  await runner.open();
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => runner.stop());
  process.stdout.write('listening\n');
}

run().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
