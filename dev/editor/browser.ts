import path from 'node:path';
import { installBrowser } from '../install/browser.mjs';
import { cleanUpOnInterrupt } from '../interrupt';
import type { Profile } from './profile';

/** A headless Chromium that can reach nothing but 127.0.0.1. */
export async function launchBrowser(profile: Profile, timezoneId?: string) {
  const executablePath = await installBrowser();
  // Loaded only now, because the installer first tells Playwright where its browsers are.
  const { chromium } = await import('playwright-core');
  const context = await chromium.launchPersistentContext(path.join(profile.root, 'browser'), {
    executablePath,
    timezoneId,
    viewport: { width: 1400, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
    // Playwright's own handlers would exit before the editor has been stopped.
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-gpu',
      '--disable-quic',
      '--disable-sync',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
      '--no-first-run',
      '--no-proxy-server',
    ],
  });
  context.setDefaultTimeout(30_000);
  // With `lagMs`, everything that the extension says arrives late, as it does over a slow connection.
  await context.addInitScript(`{
    window.lagMs = ${Number(process.env.TASKWRIGHT_LAG_MS) || 0};
    const listen = WebSocket.prototype.addEventListener;
    WebSocket.prototype.addEventListener = function (type, hear, options) {
      let last = Promise.resolve();
      const late = (event) => {
        const due = window.lagMs > 0 && new Promise((resolve) => setTimeout(resolve, window.lagMs));
        last = last.then(() => due).then(() => hear(event)).catch(reportError);
      };
      listen.call(this, type, type === 'message' ? late : hear, options);
    };
  }`);
  return { context, close: cleanUpOnInterrupt(() => context.close()) };
}
