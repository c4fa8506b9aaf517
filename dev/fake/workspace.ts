import fs from 'node:fs';
import path from 'node:path';
import type { ToolUse } from '../../src/demo/scripted-model';
import type { CommandOutcome } from '../../src/engine/model/evidence';
import type { RunUserCommand } from '../../src/engine/model/ports';
import type { Address } from '../../src/engine/model/runtime';
import type { Launcher } from '../../src/engine/model/sandbox';

/** The files and the shell that a `FakeServer`'s conversations act on. */
export interface Workspace {
  /** The full path of the file that a call of `read`, `edit` or `write` means. */
  fileOf(directory: string, use: ToolUse): string;
  /** `read` and `edit` throw the error that the model is then shown. */
  read(directory: string, use: ToolUse): string;
  edit(directory: string, use: ToolUse): void;
  /** `signal` aborts when the conversation's turn is cut short. */
  run(
    command: string,
    at: Address,
    signal: AbortSignal,
    launcher?: Launcher,
  ): Promise<CommandOutcome>;
}

/** A file's text after a call of `edit` or `write`. */
export function editedText({ tool, args = {} }: ToolUse, readText: () => string) {
  if (tool === 'write') return String(args.content);
  if (tool !== 'edit') throw new Error(`The fake OpenCode has no tool named "${tool}".`);
  const parts = readText().split(String(args.oldString));
  if (parts.length !== 2)
    throw new Error(`oldString must occur once, and occurs ${parts.length - 1} times.`);
  return parts.join(String(args.newString));
}

/** Real files and a real shell. */
export function diskWorkspace(runCommand: RunUserCommand): Workspace {
  const fileOf = (directory: string, { args }: ToolUse) =>
    path.resolve(directory, String(args?.filePath));
  const read = (directory: string, use: ToolUse) => fs.readFileSync(fileOf(directory, use), 'utf8');
  return {
    fileOf,
    read,
    edit(directory, use) {
      const text = editedText(use, () => read(directory, use));
      fs.mkdirSync(path.dirname(fileOf(directory, use)), { recursive: true });
      fs.writeFileSync(fileOf(directory, use), text);
    },
    async run(command, { id, directory }, signal, launcher) {
      const run = { directory, signal, launcher, task: id, timeoutMs: 120_000 };
      return runCommand(command, run);
    },
  };
}
