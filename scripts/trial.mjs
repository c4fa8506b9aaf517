import { createRequire } from 'node:module';
import { installDependencies } from '../dev/install/dependencies.mjs';
import { runScript } from './run-script.mjs';

const [model = '', ...extra] = process.argv.slice(2).map((each) => each.trim());
if (!/^[^/]+\/./.test(model) || extra.length > 0) {
  console.error('Usage: npm run trial -- <provider/model>, as `opencode models` lists it.');
  process.exit(2);
}

installDependencies();
// Under `npm test` the program is built already, and other tests are running it.
if (!process.env.TASKWRIGHT_BUILT) runScript('build.mjs', '--runtime');
await import('../dev/typescript.mjs');
const { trial } = createRequire(import.meta.url)('./trial/main.ts');
try {
  process.exit((await trial(model)) ? 0 : 1);
} catch (error) {
  console.error(error.message);
  process.exit(2);
}
