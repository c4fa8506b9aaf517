// What a remote's address says about the site that hosts it.

export interface Host {
  kind: 'github' | 'gitlab' | 'bitbucket' | 'gitea' | 'unknown';
  hostname: string;
  /** The origin of the host's web pages. */
  origin: string;
  /** Such as "owner/name". */
  path: string;
}

const kinds: [Host['kind'], RegExp][] = [
  ['github', /\bgithub\b|\.ghe\.com$/],
  ['gitlab', /\bgitlab\b/],
  ['bitbucket', /^bitbucket\.org$/],
  ['gitea', /\b(gitea|forgejo)\b|^codeberg\.org$/],
];

/**
 * Returns undefined for a remote that is a folder. `resolveAlias` is given the host of an SSH
 * address, and returns the one that SSH would connect to.
 */
export async function hostOf(
  remote: string,
  resolveAlias: (name: string) => Promise<string | undefined>,
): Promise<Host | undefined> {
  // "git@host:path" is short for an SSH address. One letter before the colon is a drive.
  const address = remote.replace(/^([^/:]{2,}):(?!\/\/)\/?/, 'ssh://$1/');
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || url.protocol === 'file:') return undefined;
  const isWeb = url.protocol.startsWith('http');
  const resolved = url.protocol.includes('ssh') ? await resolveAlias(url.hostname) : undefined;
  // SSH may reach a site through a tunnel or by its number, and its pages are not there.
  const name = [resolved, url.hostname].find((each) => each && isDomain(each));
  const hostname = isWeb ? url.hostname : (name?.replace(/^(alt)?ssh\./, '') ?? url.hostname);
  const [kind = 'unknown'] =
    ((isWeb || name) && kinds.find(([, pattern]) => pattern.test(hostname))) || [];
  return {
    kind,
    hostname,
    origin: isWeb ? url.origin : `https://${hostname}`,
    path: url.pathname.replace(/^\/|(\.git)?\/?$/g, ''),
  };
}

/** An alias such as "github-work" or "github.com-work" is none. */
function isDomain(name: string): boolean {
  return /\.[a-z]{2,}$/i.test(name);
}

/** `fork` is the repository that has the branch, if that is another. An unknown host has no page. */
export function comparePageOf(
  { kind, origin, path }: Host,
  { branch, base, fork }: { branch: string; base?: string; fork?: string },
): string | undefined {
  const query = (fields: Record<string, string | undefined>): string =>
    new URLSearchParams(
      Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ).toString();
  const source = `${origin}/${fork ?? path}`;
  if (kind === 'unknown') return undefined;
  if (kind === 'bitbucket')
    return `${source}/pull-requests/new?${query({ source: branch, dest: base })}`;
  if (kind === 'gitlab')
    return `${source}/-/merge_requests/new?${query({ 'merge_request[source_branch]': branch, 'merge_request[target_branch]': base })}`;
  const encode = (name: string): string => encodeURIComponent(name).replaceAll('%2F', '/');
  const head = `${fork ? `${fork.split('/')[0]}:` : ''}${encode(branch)}`;
  return `${origin}/${path}/compare/${base ? `${encode(base)}...` : ''}${head}?expand=1`;
}

export function withoutCredentials(text: string): string {
  return text.replace(/(?<=\bhttps?:\/\/)[^/\s@]+@/g, '');
}
