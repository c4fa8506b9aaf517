// What VS Code loads as `extensionTestsPath`. Mocha's report goes to a file, where the
// workbench's own logging cannot mix with it.
const fs = require('node:fs');
const { format } = require('node:util');

exports.run = async () => {
  require('../typescript.mjs');
  const { requestedRun, runMocha } = require('./mocha.ts');
  const run = requestedRun();
  const report = (...args) => fs.appendFileSync(run.reportFile, `${format(...args)}\n`);
  await runMocha(run, report).catch((error) => {
    report(error);
    throw error;
  });
};
