// What `taskwright doctor` says of the login service's last start.

import type { LoginStart, ScheduledStart } from '../engine/api/client';
import { count, describeInstant, shorten, systemZone } from '../engine/api/text';

export interface Verdict {
  ok: boolean;
  /** The thing works, but the user would probably want it otherwise. */
  warning?: true;
  detail: string;
  remedy?: string;
}

const reinstall = 'Write the service again with: taskwright runner install';

export function judgeLoginStart(start: LoginStart): Verdict {
  switch (start.kind) {
    case 'not-yet':
      return { ok: true, detail: 'The service is installed, and starts at your next login.' };
    case 'outdated': {
      const detail = 'An earlier release wrote the service, so it keeps no log of its starts.';
      return { ok: true, warning: true, detail, remedy: reinstall };
    }
    case 'missed':
      return {
        ok: true,
        warning: true,
        detail: 'The service has not started since this machine booted.',
        remedy:
          'Check that the service is turned on: under Login Items in the System Settings of macOS, in Task Scheduler on Windows, or with "systemctl --user status taskwright" on Linux.',
      };
    case 'failed': {
      const { at, log, output } = start;
      const detail = `${startedAt(at)}, and did not finish. Its log is ${log}\n${shorten(output, 500)}`;
      return { ok: false, detail: detail.trim(), remedy: reinstall };
    }
    case 'ran':
      return judgeFolders(start.at, start.folders);
  }
}

function judgeFolders(at: number, folders: ScheduledStart[]): Verdict {
  const problems = folders.flatMap(({ folder, problem }) =>
    problem ? `${folder}: ${problem}` : [],
  );
  const runners = count(folders.length - problems.length, 'runner');
  const detail = [`${startedAt(at)}, and started ${runners}.`, ...problems].join('\n');
  const program = folders.find(({ deniedTo }) => deniedTo)?.deniedTo;
  if (!program) return { ok: true, ...(problems.length > 0 && { warning: true }), detail };
  return {
    ok: false,
    detail,
    remedy: `macOS keeps a login service out of Documents, Desktop, Downloads, iCloud Drive and other disks. In System Settings, under Privacy & Security, give Full Disk Access to ${program}, or keep the project in another folder. Then log out and in again.`,
  };
}

function startedAt(at: number): string {
  return `The service last started on ${describeInstant(at, systemZone())}`;
}
