import { chunk, groupBy, uniqBy } from 'lodash-es';
import { limits } from '../../base/limits';
import type { CodeHost, HostReport, Proposal } from '../../model/code-host';
import { parseAddress } from '../../results/state/pull-request';
import type { Destination } from '../../results/state/result';
import { withoutSecrets } from '../secrets';
import { asError, type Dialect, type Target } from './dialect';
import { GitHub } from './github';
import { GitLab } from './gitlab';
import { type Caller, HostProgram } from './program';

/** GitHub and GitLab, each reached through its own program. An address says which is meant. */
export class CodeHosts implements CodeHost {
  private readonly dialects = new Map<string, Dialect>();
  private readonly lifetime = new AbortController();

  constructor(private readonly caller: () => Omit<Caller, 'signal'>) {}

  open(branch: string, to: Destination, proposal: Proposal): Promise<string> {
    const [hostname = ''] = to.repository?.split('/') ?? [];
    return this.dialectFor(to.program ?? 'gh', hostname).open(branch, to, proposal);
  }

  async look(addresses: string[]): Promise<Map<string, HostReport | Error>> {
    const reports = new Map<string, HostReport | Error>();
    const byHost = groupBy(addresses, (address) => parseAddress(address)?.hostname);
    const batches = Object.values(byHost).flatMap((all) => chunk(all, limits.pullRequestsInQuery));
    for (const batch of batches) {
      const found = await this.lookAt(batch).catch((error: unknown) =>
        batch.map(() => asError(error)),
      );
      for (const [index, report] of found.entries()) reports.set(batch[index] ?? '', report);
    }
    return reports;
  }

  async failingOn(address: string, branch: string): Promise<string[]> {
    const { dialect, target } = this.locate(address);
    const finished = (await dialect.checksOn(target, branch)).filter(
      ({ status }) => status === 'passed' || status === 'failed',
    );
    return uniqBy(finished, 'name')
      .filter(({ status }) => status === 'failed')
      .map(({ name }) => name);
  }

  async logOf(address: string, job: string): Promise<string> {
    const { dialect, target } = this.locate(address);
    return withoutSecrets(await dialect.logOf(target, job), this.caller().env);
  }

  async reply(address: string, thread: string | undefined, text: string): Promise<void> {
    const { dialect, target } = this.locate(address);
    await dialect.reply(target, thread, text);
  }

  async editBody(address: string, edit: (body: string) => string): Promise<void> {
    const { dialect, target } = this.locate(address);
    const body = await dialect.bodyOf(target);
    const edited = edit(body);
    if (edited !== body) await dialect.setBody(target, edited);
  }

  close(): void {
    this.lifetime.abort(new Error('The runner is stopping.'));
  }

  private async lookAt(onOneHost: string[]): Promise<(HostReport | Error)[]> {
    const located = onOneHost.map((address) => this.locate(address));
    const reports = (await located[0]?.dialect.look(located.map(({ target }) => target))) ?? [];
    const { env } = this.caller();
    for (const report of reports)
      for (const comment of report instanceof Error ? [] : report.comments)
        comment.text = withoutSecrets(comment.text, env);
    return reports;
  }

  private locate(address: string): { dialect: Dialect; target: Target } {
    const found = parseAddress(address);
    if (!found) throw new Error(`${address} is not a pull request on GitHub or GitLab.`);
    return { dialect: this.dialectFor(found.program, found.hostname), target: found };
  }

  private dialectFor(name: 'gh' | 'glab', hostname: string): Dialect {
    const key = `${name} ${hostname}`;
    const known = this.dialects.get(key);
    if (known) return known;
    const { signal } = this.lifetime;
    const program = new HostProgram(name, hostname, () => ({ ...this.caller(), signal }));
    const dialect = name === 'gh' ? new GitHub(program) : new GitLab(program);
    this.dialects.set(key, dialect);
    return dialect;
  }
}
