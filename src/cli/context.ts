import fs from 'node:fs';
import path from 'node:path';
import {
  folderAtTerminal,
  type AllProjects,
  type Machine,
  type Preferences,
  type RunnerClient,
  storeFolder,
} from '../engine/api/client';
import { failureOf, Refusal } from '../engine/api/errors';
import type { ProjectApi } from '../engine/api/project';
import { limitText, listed, recoveryText } from '../engine/api/text';
import type { Listing, TaskView } from '../engine/api/views';
import { Exit } from './exit';
import type { Host } from './host';
import { folderWith, projectAround, type Subject } from './locate';
import type { Prompts } from './prompts';
import { safe } from './safe-text';
import { type Terminal, terminalOn } from './terminal';

/** The options that every command takes. */
export interface GlobalOptions {
  C?: string;
  json?: boolean;
  trust?: boolean;
}

/** What a command acts on, and how its result is to be given. */
export class Context {
  /** The folder's real path. */
  readonly directory: string;
  /** The folder's store. */
  readonly root: string;
  readonly terminal: Terminal;
  /** What this call tells the runner. All else stays as the runner has it. */
  readonly preferences: Preferences;
  /** The folder goes when the command ends, so there is nothing to suggest for later. */
  isScratch = false;
  /** It must be set before the runner is first used. */
  clientKind: 'terminal' | 'mcp' = 'terminal';
  /** Whether the user has been told, or has said, that the folder is not trusted. */
  knowsOfDistrust = false;
  /** The start of the id that has led to another folder than the shell's. */
  private readonly ledBy?: string;
  private client?: RunnerClient;

  constructor(
    readonly host: Host,
    readonly options: GlobalOptions,
    subject?: Subject,
  ) {
    const folder = this.pathOf(options.C ?? '.');
    if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory())
      throw new Exit('wrongCall', `${folder} is not a folder.`);
    const named = folderAtTerminal(host.installation, folder);
    const here = options.C === undefined ? projectAround(host, named) : named;
    this.directory = (subject && folderWith(host, here, subject)) ?? here;
    if (this.directory !== here) this.ledBy = subject?.typed[0];
    this.root = storeFolder(host.installation.home, this.directory);
    this.terminal = terminalOn(host, host.installation.env);
    this.preferences = options.trust ? { trust: 'trusted' } : {};
    if (this.directory === named) return;
    if (options.trust && options.C !== undefined)
      throw new Exit(
        'wrongCall',
        `Nothing was trusted, because that id belongs to ${this.directory} and -C names another folder.`,
      );
    this.terminal.say(this.terminal.colors.dim(`In ${safe(this.directory)}`));
  }

  get runner(): RunnerClient {
    if (this.client) return this.client;
    const { host, directory: folder, preferences } = this;
    this.client = host.openRunner({
      ...host.installation,
      kind: this.clientKind,
      folder,
      preferences: () => preferences,
    });
    const told = new Set<string>();
    this.client.events.on((event) => {
      if (event.kind !== 'problem' || told.has(event.failure.message)) return;
      told.add(event.failure.message);
      this.terminal.warn(event.failure.message);
    });
    return this.client;
  }

  get project(): ProjectApi {
    return this.runner.project;
  }

  get machine(): Machine {
    return this.host.openMachine(this.host.installation);
  }

  /** Refuses in a task's shell, which may read only the tasks of its own folder. */
  get allProjects(): AllProjects {
    this.runner.requireUser();
    return this.host.openAllProjects(this.host.installation);
  }

  get prompts(): Prompts {
    return this.host.prompts();
  }

  /** Resolves a typed path against the shell's folder, which the runner does not know. */
  pathOf(typed: string): string {
    return path.resolve(this.host.cwd, typed);
  }

  /** Whether the user has vouched for the folder's `.taskwright`. */
  get isTrusted(): boolean {
    return (this.preferences.trust ?? this.runner.keptPreferences().trust) === 'trusted';
  }

  /** Whether work goes on when this command has ended, and no window is open. */
  get workGoesOn(): boolean {
    return this.runner.keptPreferences().settings?.whenEditorCloses !== 'pause';
  }

  warnUnlessWorkGoesOn(): void {
    if (!this.workGoesOn)
      this.terminal.warn(
        `Work continues only while an editor window or a taskwright command is open for this folder. To change that: ${this.hint('config whenEditorCloses continue')}`,
      );
  }

  /** Says so if the monthly limit lets nothing start. */
  async warnAtLimit(): Promise<void> {
    if (!this.runner.keptPreferences().settings?.monthlyLimit) return;
    const { limit } = await this.project.usage();
    if (limit?.state === 'reached')
      this.terminal.warn(`${limitText(limit)} See: ${this.hint('usage')}`);
  }

  findOpenCode(): ReturnType<Machine['findOpenCode']> {
    const setting = this.runner.keptPreferences().settings?.['opencode.path'];
    return this.machine.findOpenCode(typeof setting === 'string' ? setting : '');
  }

  /** A command for the user to run next, on the same folder. */
  hint(words: string): string {
    const { ledBy, directory, options } = this;
    const namesId = ledBy !== undefined && words.includes(` ${ledBy}`);
    const folder = ledBy === undefined ? options.C : namesId ? undefined : directory;
    return `taskwright ${folder === undefined ? '' : `-C ${quoted(folder)} `}${words}`;
  }

  result(json: unknown, text = ''): void {
    if (this.options.json) this.terminal.printJson(json);
    else this.terminal.print(text);
  }

  /** Looking at a folder that has never had a task starts no runner, and leaves nothing behind. */
  async listing(): Promise<Omit<Listing, 'status'>> {
    if (!fs.existsSync(this.root) && !this.options.trust) return { tasks: [], schedules: [] };
    const { status, ...rows } = await this.project.list();
    if (status.newerFormat) throw new Refusal('newer-format', status.newerFormat);
    for (const { file, cause } of status.unreadable)
      this.terminal.warn(`A task is unreadable. ${cause} Its file is kept at ${file}`);
    return rows;
  }

  async task(typed: string): Promise<TaskView> {
    return this.project.task(this.choose('task', typed, (await this.listing()).tasks));
  }

  async taskIds(typed: string[]): Promise<string[]> {
    const { tasks } = await this.listing();
    return typed.map((each) => this.choose('task', each, tasks));
  }

  /** If a runner died in an operation, this starts the one that puts it right, and throws how it ended. */
  async explainLoss(task: string, error: unknown): Promise<never> {
    if (failureOf(error).reason !== 'runner-died') throw error;
    const { recovery } = await this.project.task(task);
    throw recovery
      ? new Refusal('runner-lost', `The runner ended before it answered. ${recoveryText(recovery)}`)
      : error;
  }

  async scheduleId(typed: string): Promise<string> {
    return this.choose('schedule', typed, (await this.listing()).schedules);
  }

  async close(): Promise<void> {
    await this.client?.project.close();
  }

  private choose(noun: string, typed: string, rows: { id: string; title: string }[]): string {
    const prefix = typed.trim().toLowerCase();
    if (!prefix) throw new Exit('wrongCall', `Give the id of a ${noun}, or its first characters.`);
    const matches = rows.filter(({ id }) => id.startsWith(prefix));
    const [first] = matches;
    if (first && matches.length === 1) return first.id;
    if (first) {
      const all = listed(matches.map(({ id, title }) => `${id} (${title})`));
      throw new Exit('wrongCall', `"${typed}" matches more than one id: ${all}.`);
    }
    const list = noun === 'task' ? 'taskwright list --all' : this.hint('schedule list');
    throw new Refusal(
      'not-found',
      `No ${noun} has an id that begins with "${typed}". See them with: ${list}`,
    );
  }
}

export function quoted(word: string): string {
  return /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
