// Looks for secrets in all that a push would send: every version of every file, and each message.

import { maxBy, uniqBy } from 'lodash-es';
import { limits } from '../../base/limits';
import { hiding, lineAt, shorten } from '../../base/prose';
import type { Leak } from '../../results/state/result';
import { type FoundSecret, scanForSecrets } from '../secret-scanner';
import { secretsIn } from '../secrets';
import { git, gitList } from './git';
import { readObjects } from './objects';

const mostLeaks = 20;

interface Outgoing {
  name: string;
  content: string;
}

/** `range` selects the commits for `git rev-list`. A secret that the remote has already is no leak. */
export async function leaksIn(
  cwd: string,
  range: string[],
  env: NodeJS.ProcessEnv,
): Promise<Leak[]> {
  const listed = await git(['rev-list', '--boundary', ...range], { cwd });
  const published = listed.match(/(?<=^-)\w+/gm) ?? [];
  const leaks: Leak[] = [];
  for (const { name, content } of [
    ...(await filesIn(cwd, range)),
    ...(await messagesIn(cwd, range)),
  ]) {
    const ofUser = secretsIn(content, env).map((text): FoundSecret => ({
      kind: 'environment',
      text,
      at: content.indexOf(text),
    }));
    const found = uniqBy([...(await scanForSecrets(content, name)), ...ofUser], 'text');
    for (const secret of found) {
      if (leaks.length === mostLeaks) return leaks;
      if (!(await isIn(cwd, published, secret))) leaks.push(leakOf(name, content, secret, found));
    }
  }
  return uniqBy(leaks, ({ path, text }) => `${path} ${text}`);
}

async function filesIn(cwd: string, range: string[]): Promise<Outgoing[]> {
  const filter = `--filter=combine:object:type=blob+blob:limit=${limits.storedFileBytes}`;
  const objects = await git(['rev-list', '--objects', filter, ...range], { cwd });
  const files = [...objects.matchAll(/^(\w+) (.+)$/gm)].map(([, hash = '', name = '']) => ({
    hash,
    name,
  }));
  const contents = await readObjects(
    files.map(({ hash }) => hash),
    { cwd },
  );
  return files.map(({ hash, name }) => ({ name, content: contents.get(hash)?.toString() ?? '' }));
}

async function messagesIn(cwd: string, range: string[]): Promise<Outgoing[]> {
  const log = ['log', '-z', '--no-show-signature', '--format=%h %B', ...range];
  return (await gitList(log, { cwd })).map((entry) => ({
    name: `the message of ${entry.slice(0, entry.indexOf(' '))}`,
    content: entry.slice(entry.indexOf(' ') + 1),
  }));
}

/** A private key is known by its longest line, since its first is that of any other. */
async function isIn(cwd: string, commits: string[], { text }: FoundSecret): Promise<boolean> {
  if (commits.length === 0) return false;
  const input = maxBy(text.split(/\r?\n/), 'length');
  const args = ['grep', '--quiet', '--fixed-strings', '-f', '-', ...commits, '--', ':/'];
  return git(args, { cwd, input }).then(
    () => true,
    () => false,
  );
}

/** The line is shown with every secret in it hidden. */
function leakOf(path: string, content: string, secret: FoundSecret, all: FoundSecret[]): Leak {
  const secrets = all.map((each) => each.text);
  const before = hiding(secrets, content.slice(0, secret.at)).split('\n').at(-1) ?? '';
  const after =
    hiding(secrets, content.slice(secret.at + secret.text.length)).split('\n', 1)[0] ?? '';
  const text = shorten(`${before.slice(-80)}[hidden]${after}`, 160);
  return { path, line: lineAt(content, secret.at), kind: secret.kind, text };
}
