// Fuzzes the project's parsers, one after another. A failure prints its smallest input.
import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import '../dev/typescript.mjs';

const require = createRequire(import.meta.url);
const fc = require('fast-check');
const { targets } = require('../dev/fuzz/targets.ts');

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { minutes: { type: 'string', default: '10' } },
});
const minutes = Number(values.minutes);
if (!(minutes > 0) || positionals.some((name) => !Object.hasOwn(targets, name))) {
  console.error(`Usage: npm run fuzz -- [${Object.keys(targets).join('] [')}] [--minutes 10]`);
  process.exit(2);
}

for (const name of positionals.length > 0 ? positionals : Object.keys(targets)) {
  const property = targets[name]();
  const deadline = Date.now() + minutes * 60_000;
  let [inputs, failure] = [0, undefined];
  while (!failure && Date.now() < deadline) {
    const run = fc.check(property, { numRuns: 500 });
    inputs += run.numRuns;
    if (run.failed) failure = `${fc.defaultReportMessage(run)}\n${String(run.errorInstance)}`;
  }
  console.log(`${name}: ${failure ?? `${inputs.toLocaleString('en')} inputs, no failure`}`);
  if (failure) process.exitCode = 1;
}
