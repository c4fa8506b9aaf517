import fs from 'node:fs';
import path from 'node:path';
import { endProcess } from './processes';
import type { Profile } from './profile';

/** What a sandbox's environment lacks for opening a window on the user's screen. */
export function displayEnvironment(): NodeJS.ProcessEnv {
  const names = /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS)$/;
  return {
    // X11 would look for this in the scratch home.
    XAUTHORITY: path.join(process.env.HOME ?? '', '.Xauthority'),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name))),
  };
}

/** Ends the desktop VS Code that uses this profile, and no other, then its supervisors. */
export async function stopDesktop(profile: Profile) {
  // `code` is only a launcher. The editor itself writes its pid here.
  const lock = path.join(profile.userData, 'code.lock');
  if (fs.existsSync(lock))
    await endProcess(Number(fs.readFileSync(lock, 'utf8')), [profile.userData]);
  await profile.endSupervisors();
}
