// Shared by the plugin and the adapters, so that a tool call reads the same live and read back.
import fs from 'node:fs';
import path from 'node:path';
import { limits } from '../../base/limits';
import { isPowerShell } from '../../evidence/powershell';
import type { Dialect } from '../../model/evidence';
import type { Action, EndedAction } from '../../model/runtime';
import { agentsShellOnWindows } from '../agents-shell';
import { withoutSecrets } from '../secrets';
import { realPath } from '../system';

export const shellTools = new Set(['bash', 'shell']);
/** Exact names only. An MCP server's tools are named after the server, which may be called anything. */
const neverWrite =
  /^(taskwright_(plan|report|finish|check|inspect|briefing|interrupt|prepare)|read|grep|glob|list|lsp|skill|question|task|subagent|todo(read|write)|web(fetch|search)|codesearch|invalid)$/;
export const editTools = new Set(['edit', 'multiedit', 'write', 'patch', 'apply_patch']);
const denial =
  /^(The user (has specified a rule|rejected)|Permission denied|Cannot use \w+ to modify|No tool named|Model tried to call unavailable tool)/;
const patchedFile = /^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$/gm;

/** What one of OpenCode's tool calls can do to the folder, if anything. */
export function actionOf(
  tool: string,
  call: string,
  input: unknown,
  directory: string,
  shell?: Dialect,
): Action | undefined {
  const field = (name: string): string | undefined => {
    const value = (input as Record<string, unknown> | undefined)?.[name];
    return typeof value === 'string' ? value : undefined;
  };
  // OpenCode 1 hides a tool that is denied outright, and turns a call of it into one of "invalid".
  if (tool === 'invalid' && editTools.has(field('tool') ?? '') && denial.test(field('error') ?? ''))
    return { kind: 'edit', call, denied: true };
  if (neverWrite.test(tool)) return undefined;
  const resolve = (file: string): string => realPath(path.resolve(directory, file));
  if (shellTools.has(tool)) {
    return {
      kind: 'command',
      call,
      command: field('command') ?? '',
      folder: resolve(field('workdir') ?? '.'),
      ...(shell && { shell }),
    };
  }
  const paths = editedFiles(input).map(resolve);
  return { kind: 'edit', call, paths: editTools.has(tool) && paths.length ? paths : undefined };
}

/** As the model wrote them. */
export function editedFiles(input: unknown): string[] {
  const { filePath, path: file, patchText } = Object(input) as Record<string, unknown>;
  const patched = typeof patchText === 'string' ? [...patchText.matchAll(patchedFile)] : [];
  return [filePath, file, ...patched.map((match) => match[1])].flatMap((each) =>
    typeof each === 'string' && each ? each : [],
  );
}

/** OpenCode gives a command that was cut no exit status, and says why at the end of its output. */
function commandOutcome(
  exit: unknown,
  output: string,
): { exit: number | 'timed-out' | 'interrupted'; output: string } {
  const cut = /time(d )?out/i.test(output.slice(-500)) ? 'timed-out' : 'interrupted';
  return {
    exit: typeof exit === 'number' ? exit : cut,
    // OpenCode has cut it to about 50 KB already.
    output: withoutSecrets(output, process.env).slice(-limits.toolCallBytes / 8),
  };
}

/** For an action that ended in a tool error. OpenCode 2 words a denied command and a missing folder alike. */
function endedInError(action: Action, message: string): EndedAction {
  if (action.kind === 'edit') return denial.test(message) ? { ...action, denied: true } : action;
  const cut = /abort|interrupt|cancel/i.test(message.slice(0, 60)) && 'interrupted';
  return {
    ...action,
    exit: fs.existsSync(action.folder) ? cut || 'denied' : 'not-started',
    output: message.slice(0, 500),
  };
}

/** Adds how a tool call has ended, which is in `error` if the call itself failed. */
export function endAction(
  action: Action,
  { error, exit, output = '' }: { error?: string; exit?: unknown; output?: string },
): EndedAction {
  if (error !== undefined) return endedInError(action, error);
  return action.kind === 'edit' ? action : { ...action, ...commandOutcome(exit, output) };
}

export function wentWell(action: EndedAction): boolean {
  return action.kind === 'edit' ? !action.denied : action.exit === 0;
}

/** Without a configured shell OpenCode takes the user's. */
export function dialectOf(configured?: string): Dialect | undefined {
  const shell =
    process.platform === 'win32'
      ? agentsShellOnWindows(process.env, configured)
      : configured || process.env.SHELL || 'sh';
  return isPowerShell(shell) ? 'powershell' : undefined;
}

/** Not a boundary, since the same user can read the server's environment, but it prevents accidents. */
export const hiddenFromShells = [
  'OPENCODE_SERVER_PASSWORD',
  'OPENCODE_PASSWORD',
  'OPENCODE_CONFIG_CONTENT',
];

// Only its id proves a conversation to be ours: a subagent inherits its parent's metadata and rules.
const prefix = 'ses_taskwright_';

export function sessionIdFor(ref: string): string {
  return prefix + ref;
}

export function refOf(sessionId: string): string | undefined {
  return sessionId.startsWith(prefix) ? sessionId.slice(prefix.length) : undefined;
}
