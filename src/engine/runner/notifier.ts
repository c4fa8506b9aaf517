import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { notifyDesktop, runNotifyCommand } from '../adapters/desktop/notifications';
import { readJson, writeJson } from '../adapters/system';
import type { Announcement } from '../api/project';
import { announcementText } from '../api/wording';
import { messageOf } from '../base/errors';
import type { Ports } from '../model/ports';
import type { KeptPreferences } from './preferences';

const mostMissed = 100;

interface Surroundings extends Pick<Ports, 'directory' | 'log' | 'report'> {
  root: string;
  preferences: KeptPreferences;
  env(): NodeJS.ProcessEnv;
}

/** Reaches a user who is not looking at a window. */
export class Notifier {
  private readonly missedFile: string;
  /** One at a time, so that they arrive in their order. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly around: Surroundings) {
    this.missedFile = path.join(around.root, 'missed.json');
  }

  /** A window shows its own notifications. The user's command runs anyway, since they may have left it open. */
  announce(news: Announcement, seenInWindow: boolean): void {
    const { directory, preferences, log, report } = this.around;
    const env = this.around.env();
    const message = announcementText(news);
    const setting = news.kind === 'ready' ? 'notifications.ready' : 'notifications.needsYou';
    const command = preferences.orDefault('notifyCommand').trim();
    const attempt = (work: () => unknown, fail: (cause: string) => void): void =>
      void this.inTurn(work).catch((error: unknown) => fail(messageOf(error)));

    log.info(message);
    if (!seenInWindow) this.keep(news);
    if (!seenInWindow && preferences.orDefault(setting))
      attempt(
        () => notifyDesktop(`Taskwright: ${path.basename(directory)}`, message, env),
        (cause) => log.info(`No desktop notification could be shown: ${cause}`),
      );
    if (command && preferences.settings.trusted()) {
      const input = `${JSON.stringify({ ...news, folder: directory, message })}\n`;
      attempt(
        () => runNotifyCommand(command, input, { cwd: directory, env }),
        (cause) => report(`The command in taskwright.notifyCommand failed. ${cause}`),
      );
    }
  }

  /** What was announced while no window was attached, oldest first. It is given out once. */
  takeMissed(): Announcement[] {
    const missed = this.missed();
    fs.rmSync(this.missedFile, { force: true });
    return missed;
  }

  async finished(): Promise<void> {
    await this.inTurn(() => {});
  }

  private keep(news: Announcement): void {
    try {
      writeJson(this.missedFile, [...this.missed(), news].slice(-mostMissed));
    } catch (error) {
      this.around.log.warn(
        `A missed notification could not be saved for the next window. ${messageOf(error)}`,
      );
    }
  }

  private missed(): Announcement[] {
    return readJson<Announcement[]>(this.missedFile) ?? [];
  }
}
