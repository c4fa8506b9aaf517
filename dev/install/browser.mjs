import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { repository, tools } from '../paths.mjs';
import { run } from '../run.mjs';

// The headless shell comes first, because it takes much less processor time than a whole browser.
const commands = [
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
];

/** Returns the path of a Chromium that Playwright can drive. */
export async function installBrowser() {
  return onPath() ?? fromDebian() ?? (await fromPlaywright());
}

function onPath() {
  return commands.map((command) => which.sync(command, { nothrow: true })).find(Boolean);
}

function fromDebian() {
  if (process.getuid?.() !== 0 || !which.sync('apt-get', { nothrow: true })) return undefined;
  console.log('Installing Chromium with apt-get…');
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  try {
    run('apt-get', ['update', '-qq'], { env });
    run(
      'apt-get',
      ['install', '-qq', '--no-install-recommends', 'chromium-headless-shell', 'fonts-dejavu-core'],
      {
        env,
      },
    );
  } catch (error) {
    console.warn(`${error.message} Trying Playwright's download instead.`);
  }
  return onPath();
}

async function fromPlaywright() {
  // Playwright reads this once, as it loads.
  process.env.PLAYWRIGHT_BROWSERS_PATH ??= path.join(tools, 'browsers');
  const { chromium } = await import('playwright-core');
  if (!fs.existsSync(chromium.executablePath())) {
    const cli = path.join(repository, 'node_modules', 'playwright-core', 'cli.js');
    run(process.execPath, [cli, 'install', '--no-shell', 'chromium']);
  }
  return chromium.executablePath();
}
