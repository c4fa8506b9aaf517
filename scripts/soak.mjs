import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import { installDependencies } from '../dev/install/dependencies.mjs';
import { runScript } from './run-script.mjs';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    tasks: { type: 'string', default: '50' },
    opencode: { type: 'string', default: '1' },
  },
});
const [seed, tasks, generation] = [values.seed, values.tasks, values.opencode].map(Number);
if (!Number.isInteger(seed) || !(tasks >= 2 && tasks <= 50) || ![1, 2].includes(generation)) {
  console.error('Usage: npm run soak -- [--seed 1] [--tasks 2 to 50] [--opencode 1|2]');
  process.exit(2);
}

installDependencies();
(await import('../dev/install/opencode.mjs')).installOpenCode(generation);
(await import('../dev/install/ripgrep.mjs')).installRipgrep();
(await import('../dev/install/bubblewrap.mjs')).installBubblewrap();
runScript('build.mjs', '--runtime');
await import('../dev/typescript.mjs');
const { soak } = createRequire(import.meta.url)('./soak/main.ts');
const problems = await soak({ seed, tasks, generation });
for (const problem of problems) console.log(`Problem: ${problem}`);
console.log(problems.length > 0 ? `Seed ${seed} failed.` : `Seed ${seed} passed.`);
process.exit(problems.length > 0 ? 1 : 0);
