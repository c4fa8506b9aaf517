import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Gives each test of a `describe` a new folder with three files, and a shell that has its own git config. */
export function useScratchFolder() {
  const scratch = {
    root: '',
    folder: '',
    sh: (script: string, cwd?: string): string =>
      execFileSync('sh', ['-ec', script], {
        cwd: cwd ?? scratch.folder,
        env: { PATH: process.env.PATH, HOME: scratch.root, GIT_CONFIG_NOSYSTEM: '1' },
        stdio: 'pipe',
      }).toString(),
    /** Permissions do not bind root, so root does `work` as another user. */
    async withoutPrivileges(work: () => Promise<void>) {
      const isRoot = process.getuid?.() === 0;
      if (isRoot) scratch.sh('chown -R 65534 ..');
      process.env.GIT_CONFIG_GLOBAL = path.join(scratch.root, '.gitconfig');
      if (isRoot) process.seteuid!(65534);
      try {
        await work();
      } finally {
        if (isRoot) process.seteuid!(0);
        delete process.env.GIT_CONFIG_GLOBAL;
      }
    },
  };
  beforeEach(() => {
    scratch.root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-')));
    scratch.folder = path.join(scratch.root, '购物 100%');
    fs.mkdirSync(scratch.folder);
    fs.writeFileSync(
      path.join(scratch.root, '.gitconfig'),
      '[user]\nname = A\nemail = a@example.invalid\n',
    );
    scratch.sh('mkdir src; echo 1 > a; echo 1 > src/b; echo "*.log" > .gitignore');
  });
  afterEach(() => fs.rmSync(scratch.root, { recursive: true }));
  return scratch;
}

/** Moves a folder away while `work` runs, and then puts it back. */
export async function whileMoved(from: string, work: (to: string) => Promise<void>) {
  fs.renameSync(from, `${from} moved`);
  try {
    await work(`${from} moved`);
  } finally {
    fs.rmSync(from, { recursive: true, force: true });
    fs.renameSync(`${from} moved`, from);
  }
}
