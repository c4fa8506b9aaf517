// The sandbox keeps commands from writing outside their work. It leaves reading and the network alone.

export const sandboxModes = ['auto', 'required', 'off'] as const;
export type SandboxMode = (typeof sandboxModes)[number];

/** What a task's sandbox has besides the user's settings. */
export interface SandboxTerms {
  /** These two are from the repository's config, and fixed when the task is created, since an agent can edit that file. */
  mode?: SandboxMode;
  allowWrite?: string[];
  /** The paths that the user has allowed for this task, in answer to its question. */
  granted?: string[];
}

/** Why this machine has no sandbox, and how to get one. */
export interface SandboxLack {
  cause: string;
  remedy: string;
}

export type SandboxState =
  | { kind: 'on'; allowWrite: AllowedPath[] }
  | { kind: 'off'; by: 'settings' | 'config' }
  | ({ kind: 'unavailable'; isRequired: boolean } & SandboxLack);

/** `always` and `task` are the user's answers to a task's question. */
export interface AllowedPath {
  path: string;
  by: 'settings' | 'config' | 'always' | 'task';
}

export interface RefusedWrite {
  path: string;
  /**
   * What the user would have to allow for this write. A folder ends in a slash. Absent for a protected
   * path, such as git's hooks, which nobody can allow.
   */
  needs?: string;
}

/** How to start a command in the sandbox: the words to put before its own, and variables to add. */
export interface Launcher {
  prefix: string[];
  env: Record<string, string>;
}

/** The sandbox around one command. */
export interface Fence {
  launcher: Launcher;
  /** Returns nothing if the file can be written. */
  refusalOf(file: string): RefusedWrite | undefined;
  /** The writes that a command's output says were refused, and that this fence does refuse. */
  refusalsIn(output: string, folder: string): RefusedWrite[];
  /** Whether the output has an error that the sandbox could have caused, even if it names no path. */
  mayExplain(output: string): boolean;
}

/** The top of a checkout, its own git folder, and the one that its linked worktrees share. */
export interface GitFolders {
  top: string;
  own: string;
  common: string;
}

export interface FenceRequest {
  /** The user's folder or worktrees. Each is writable from the top of its checkout. */
  workFolders: string[];
  /** As the user wrote them: whole, from `~`, or from their folder. */
  allowWrite: string[];
  /** A set-up command may configure its worktree's own repository, as `git submodule init` does. */
  isSetUp?: boolean;
}

export interface Sandbox {
  /** Tries a write that must fail. A sandbox that works is tried once, and a missing one `again` on request. */
  lack(options?: { again: boolean }): Promise<SandboxLack | undefined>;
  fence(request: FenceRequest): Promise<Fence>;
  /** Creates those that are missing, since only an existing path can be made writable. */
  create(paths: string[]): void;
  /** The paths that the user has allowed for every task of this folder. */
  alwaysAllowed(): string[];
  keepAlwaysAllowed(paths: string[]): void;
}
