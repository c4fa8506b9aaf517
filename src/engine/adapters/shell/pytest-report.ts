import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { JUnitFormat } from '../../evidence/results/junit';
import { sumOf } from '../../evidence/results/tally';
import type { Reading } from '../../model/evidence';
import { readFile } from '../system';

const name = 'report.xml';

/** pytest's own JUnit report, asked for by a variable. It names the tests that pass, and no option silences it. */
export class PytestReport {
  readonly variables: NodeJS.ProcessEnv;
  private readonly folder = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-report-'));

  constructor({ PYTEST_ADDOPTS = '' }: NodeJS.ProcessEnv) {
    const option = `--junitxml='${path.join(this.folder, name).replaceAll("'", `'"'"'`)}'`;
    this.variables = PYTEST_ADDOPTS.includes('junit')
      ? {}
      : { PYTEST_ADDOPTS: `${PYTEST_ADDOPTS} ${option}`.trim() };
  }

  /** The printed names come first, since they are those of a model's runs too. This also removes the file. */
  addTo(reading: Reading): Reading {
    const junit = new JUnitFormat();
    junit.write(readFile(this.folder, name) ?? '');
    fs.rmSync(this.folder, { recursive: true, force: true });
    const tally = junit.end();
    const { results } = reading;
    if (!tally || (results && results.runners.join() !== 'pytest')) return reading;
    const reported = { ...sumOf([tally]), runners: ['pytest'], details: results?.details ?? [] };
    const isNamed = results !== undefined && results.failing.length >= results.failed;
    return { ...reading, results: isNamed ? { ...results, passing: reported.passing } : reported };
  }
}
