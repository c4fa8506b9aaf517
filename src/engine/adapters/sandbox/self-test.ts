import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../base/errors';
import { shorten } from '../../base/prose';
import type { SandboxLack } from '../../model/sandbox';
import { runProgram } from '../programs';
import { realPath } from '../system';
import type { SystemSandbox } from './systems';

const timeoutMs = 10_000;

/** Writes once where that is allowed, and once where it must fail, both in a scratch folder in `parent`. */
export async function testSandbox(
  system: SystemSandbox,
  parent: string,
): Promise<SandboxLack | undefined> {
  fs.mkdirSync(parent, { recursive: true, mode: 0o700 });
  const scratch = realPath(fs.mkdtempSync(path.join(parent, 'sandbox-test-')));
  try {
    const open = path.join(scratch, 'open');
    const [inside, outside] = [path.join(open, 'file'), path.join(scratch, 'file')];
    fs.mkdirSync(open);
    const [program = '', ...args] = system.prefix([{ path: open, access: 'writable' }]);
    const writes = ['/bin/sh', '-c', 'echo >"$1"; echo >"$2"', 'sh', inside, outside];
    const { stderr } = await runProgram(program, [...args, ...writes], {
      cwd: open,
      timeoutMs,
    }).catch((error: unknown) => ({ stderr: messageOf(error) }));
    if (!fs.existsSync(inside))
      return system.lackOf(
        shorten(stderr, 200).replace(/\.?$/, '.') || 'The program printed nothing.',
      );
    if (!fs.existsSync(outside)) return undefined;
    return {
      cause: `${program} allowed a write that the sandbox must block.`,
      remedy: "Replace that program with your system's own.",
    };
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
