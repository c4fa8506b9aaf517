import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { format } from 'node:util';
import { runTests } from '@vscode/test-electron';
import { repository, tools } from '../paths.mjs';
import { launchBrowser } from '../editor/browser';
import { startCodeServer } from '../editor/code-server';
import { displayEnvironment, type Profile, sandboxProfile, stopDesktop } from '../editor/profile';
import { cleanUpOnInterrupt } from '../interrupt';
import { sampleScript } from '../model/sample-script';
import { startScriptedModel } from '../../src/demo/scripted-model';
import { createSandbox } from '../sandbox';
import { waitFor } from '../wait';
import type { SuiteRun } from './mocha';

interface Launch {
  profile: Profile;
  folder: string;
  env: NodeJS.ProcessEnv;
}

const entry = path.join(__dirname, 'host-entry.cjs');
const deadlineMs = 10 * 60_000;

/** Runs a suite inside a real extension host, on a sandbox whose model follows the sample script. */
export async function runInExtensionHost(run: SuiteRun) {
  const model = await startScriptedModel(sampleScript);
  const sandbox = await createSandbox({ modelUrl: model.url, generation: 2 });
  const env = {
    ...sandbox.env,
    TASKWRIGHT_MODEL_URL: model.url,
    TASKWRIGHT_SUITE: JSON.stringify(run),
  };
  const launch = run.launcher === 'desktop' ? inDesktop : inCodeServer;
  try {
    await launch({ profile: sandboxProfile(sandbox), folder: sandbox.folder, env });
  } finally {
    if (fs.existsSync(run.reportFile)) console.log(fs.readFileSync(run.reportFile, 'utf8'));
    await sandbox.dispose();
    await model.close();
  }
}

async function inCodeServer({ profile, folder, env }: Launch) {
  const server = await startCodeServer({ profile, env });
  const remote = (file: string) =>
    `vscode-remote://${new URL(server.origin).host}${pathToFileURL(file).pathname}`;
  const payload = JSON.stringify([
    ['extensionDevelopmentPath', remote(repository)],
    ['extensionTestsPath', remote(entry)],
  ]);
  let browser;
  try {
    browser = await launchBrowser(profile);
    const page = await browser.context.newPage();
    const log: string[] = [];
    let exitCode: number | undefined;
    await page.exposeFunction('codeAutomationExit', (code: number) => (exitCode = code));
    await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) =>
      log.push(format(...args)),
    );
    await page.goto(`${server.url(folder)}&payload=${encodeURIComponent(payload)}`);
    await waitFor('the host suite to end', () => exitCode !== undefined, deadlineMs);
    if (exitCode !== 0) throw new Error(`The host suite could not run:\n${log.join('\n')}`);
  } finally {
    await browser?.close();
    await server.stop();
  }
}

async function inDesktop({ profile, folder, env }: Launch) {
  // runTests adds to this process's environment, so the user's own variables are unset by name.
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const stop = cleanUpOnInterrupt(() => stopDesktop(profile));
  try {
    await runTests({
      cachePath: path.join(tools, 'vscode'),
      extensionDevelopmentPath: repository,
      extensionTestsPath: entry,
      extensionTestsEnv: { ...unset, ...displayEnvironment(), ...env },
      launchArgs: [
        `--folder-uri=${pathToFileURL(folder).href}`,
        '--use-inmemory-secretstorage',
        ...profile.args,
      ],
    });
  } finally {
    await stop();
  }
}
