// Runs the seeded simulation. `--seed N` prints one seed's story, and `--shrink` shortens it.
import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import '../dev/typescript.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string' },
    shrink: { type: 'boolean' },
    from: { type: 'string', default: '1' },
  },
});
const first = Number(values.seed ?? values.from);
const count = values.seed ? 1 : Number(positionals[0] ?? 20_000);
if (!Number.isInteger(first) || !Number.isInteger(count) || count < 1) {
  console.error('Usage: npm run simulate -- [count] [--from first-seed] [--seed seed [--shrink]]');
  process.exit(2);
}

const { runSeed } = createRequire(import.meta.url)('../dev/simulation/simulation.ts');
let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  const failure = await runSeed(
    seed,
    values.seed ? { trace: console.log, shrink: values.shrink } : {},
  );
  if (failure) {
    failed += 1;
    console.log(`Seed ${seed} failed. ${failure}`);
  }
  if (seed % 1000 === 0) console.log(`Reached seed ${seed}.`);
}
console.log(`${count - failed} passed, ${failed} failed`);
if (failed && !values.seed) console.log('See one with: npm run simulate -- --seed N');
process.exitCode = failed ? 1 : 0;
