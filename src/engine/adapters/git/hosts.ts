// What a remote's address says about the site that hosts it.

export interface Host {
  kind: 'github' | 'gitlab' | 'bitbucket' | 'other';
  /** The origin of the host's web pages. */
  origin: string;
  /** Such as "owner/name". */
  path: string;
  /** The programs that may be able to open a pull request there, the likeliest first. */
  programs: ('gh' | 'glab')[];
}

const programs: Record<Host['kind'], Host['programs']> = {
  github: ['gh'],
  gitlab: ['glab'],
  bitbucket: [],
  other: ['gh', 'glab'],
};

/** Returns undefined for a remote that is a folder. */
export function hostOf(remote: string): Host | undefined {
  // "git@host:path" is short for an SSH address. One letter before the colon is a drive.
  const address = remote.replace(/^([^/:]{2,}):(?!\/\/)\/?/, 'ssh://$1/');
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || url.protocol === 'file:') return undefined;
  const kind =
    (['github', 'gitlab', 'bitbucket'] as const).find((name) => url.hostname.includes(name)) ??
    'other';
  return {
    kind,
    origin: url.protocol.startsWith('http')
      ? url.origin
      : `https://${url.hostname.replace(/^(alt)?ssh\./, '')}`,
    path: url.pathname.replace(/^\/|(\.git)?\/?$/g, ''),
    programs: programs[kind],
  };
}

export function comparePageOf({ kind, origin, path }: Host, branch: string, base?: string): string {
  const query = (fields: Record<string, string | undefined>): string =>
    new URLSearchParams(
      Object.entries(fields).flatMap(([name, value]) => (value ? [[name, value]] : [])),
    ).toString();
  const project = `${origin}/${path}`;
  if (kind === 'bitbucket')
    return `${project}/pull-requests/new?${query({ source: branch, dest: base })}`;
  if (kind === 'gitlab')
    return `${project}/-/merge_requests/new?${query({ 'merge_request[source_branch]': branch, 'merge_request[target_branch]': base })}`;
  // Gitea and Forgejo have GitHub's form.
  const names = [...(base ? [base] : []), branch].map((name) =>
    encodeURIComponent(name).replaceAll('%2F', '/'),
  );
  return `${project}/compare/${names.join('...')}?expand=1`;
}

export function withoutCredentials(text: string): string {
  return text.replace(/(?<=\bhttps?:\/\/)[^/\s@]+@/g, '');
}
