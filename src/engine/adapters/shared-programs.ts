// A task may be the first to start a program that the user then works in, and all that they open in
// it has the task's mark. On macOS, `open` passes its environment on to the application too.

import fs from 'node:fs';
import path from 'node:path';

/** By the whole name of the program's file. A name with a colon is a title that the program sets. */
const programs = [
  /^(tmux:?|screen|SCREEN|ssh:|ssh-agent|gpg-agent)$/,
  /^(code|code-insiders|code-oss|codium|cursor)$/,
  /^(firefox(-bin|-esr)?|chrome|chrome_crashpad_handler|chromium(-browser)?|msedge|brave)$/,
  /^(google-chrome|microsoft-edge)(-stable|-beta|-dev|-unstable)?$/,
  /^(Docker Desktop|docker-desktop|com\.docker\.backend)$/,
];

/** By the name of a macOS bundle, since its programs have names such as `Electron`. */
const applications = [
  /^(Terminal|iTerm)$/,
  /^(Visual Studio Code( - Insiders)?|VSCodium|Cursor)$/,
  /^(Google Chrome|Microsoft Edge)( Beta| Dev| Canary)?$/,
  /^(Firefox( Developer Edition| Nightly)?|Chromium|Safari|Brave Browser|Arc)$/,
  /^(Docker|OrbStack)$/,
];

/** `command` is a program and its arguments, joined by spaces. */
export function isSharedProgram(command: string): boolean {
  const program = programIn(command);
  if (/ --?headless\b/.test(command.slice(program.length))) return false;
  // A bundle's command-line tools, such as `docker`, are elsewhere in it, and belong to the task.
  const [, bundle = ''] = /([^/]+)\.app\/Contents\/(?:MacOS|Frameworks)\//.exec(program) ?? [];
  return (
    programs.some((name) => name.test(path.posix.basename(program))) ||
    applications.some((name) => name.test(bundle))
  );
}

/** A path may have spaces. Neither `ps` nor a title that Chrome has set shows where it ends, so the disk is asked. */
function programIn(command: string): string {
  const [first = ''] = command.split(' ');
  if (!first.startsWith('/')) return first;
  // An update may have removed the file. Then the path is taken to end before an option or another path.
  const [longest = ''] = command.split(/ (?=--?\w|\/)/);
  const candidates = [...longest.matchAll(/ |$/g)].map(({ index }) => longest.slice(0, index));
  return candidates.find(isFile) ?? longest;
}

function isFile(file: string): boolean {
  return fs.existsSync(file) && fs.statSync(file, { throwIfNoEntry: false })?.isFile() === true;
}
