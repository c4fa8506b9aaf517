import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import { installDependencies } from '../dev/install/dependencies.mjs';

// Only the result goes to the standard output, so that it can be piped.
const print = console.log;
console.log = console.error;
installDependencies();
await import('../dev/typescript.mjs');
const { measure, partNames: parts } = createRequire(import.meta.url)('../bench/main.ts');

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    json: { type: 'boolean' },
    runs: { type: 'string', default: '5' },
    opencode: { type: 'string', default: '1' },
  },
});
const [runs, generation] = [Number(values.runs), Number(values.opencode)];
if (
  !Number.isInteger(runs) ||
  runs < 1 ||
  ![1, 2].includes(generation) ||
  positionals.some((each) => !parts.includes(each))
) {
  console.error(
    `Usage: npm run bench -- [${parts.join('] [')}] [--runs 5] [--opencode 1|2] [--json]`,
  );
  process.exit(2);
}

const chosen = positionals.length ? positionals : parts;
(await import('../dev/install/opencode.mjs')).installOpenCode(generation);
(await import('../dev/install/ripgrep.mjs')).installRipgrep();
(await import('../dev/install/bubblewrap.mjs')).installBubblewrap();
if (chosen.includes('races')) (await import('../dev/install/slim.mjs')).installSlim();
if (['activation', 'editor', 'transcript'].some((part) => chosen.includes(part))) {
  (await import('../dev/install/code-server.mjs')).installCodeServer();
  await (await import('../dev/install/browser.mjs')).installBrowser();
}
(await import('./run-script.mjs')).runScript('package.mjs');

print(await measure(chosen, { runs, generation, json: values.json }));
process.exit(0);
