import path from 'node:path';
import type { RefusedWrite, Sandbox, SandboxLack } from '../../src/engine/model/sandbox';

/** A sandbox that confines nothing. Its fence takes each line "refused: <path>" of an output for a refusal. */
export function fakeSandbox(lack?: SandboxLack): Sandbox {
  let always: string[] = [];
  return {
    lack: () => Promise.resolve(lack),
    fence({ allowWrite }) {
      const refusalOf = (file: string): RefusedWrite | undefined => {
        const needs = `${path.dirname(file)}/`;
        return file.startsWith('/home/') && !allowWrite.includes(needs)
          ? { path: file, needs }
          : undefined;
      };
      return Promise.resolve({
        launcher: { prefix: allowWrite, env: {} },
        refusalOf,
        refusalsIn: (output) =>
          [...output.matchAll(/^refused: (.+)$/gm)].flatMap(([, file]) => refusalOf(file) ?? []),
        mayExplain: () => false,
      });
    },
    create() {},
    alwaysAllowed: () => always,
    keepAlwaysAllowed: (paths) => void (always = paths),
  };
}
