import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'chokidar';
import { debounce } from 'lodash-es';
import { repository } from '../dev/paths.mjs';

const watched = ['src', 'test', 'dev', 'examples', 'media', 'package.json'];

/**
 * Runs Node with `args`, and again whenever the source or the tests change, until Ctrl+C.
 * Node's own `--watch-path` loses sight of a file that an editor saves by renaming.
 */
export async function rerunOnChange(args) {
  const watcher = watch(watched, { cwd: repository, ignoreInitial: true });
  await once(watcher, 'ready');
  let child;
  let isStopped = false;
  let wake = () => {};
  const endRun = () => {
    // The run ends what it has started before it exits, and a second signal would cut that short.
    if (!child.killed) child.kill();
    wake();
  };
  watcher.on('all', debounce(endRun, 100));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'])
    process.on(signal, () => {
      isStopped = true;
      endRun();
    });

  while (!isStopped) {
    const changed = new Promise((resolve) => (wake = resolve));
    child = spawn(process.execPath, args, { stdio: 'inherit' });
    await once(child, 'exit');
    if (!child.killed) console.log('\nWaiting for a change. Press Ctrl+C to stop.');
    await changed;
  }
  process.exit(130);
}
