import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import which from 'which';
import * as z from 'zod';
import { minute } from '../../base/clock';
import { messageOf, Refusal } from '../../base/errors';
import { shorten } from '../../base/prose';
import { findIssue, type Issue } from '../../model/issue';

const printed = z.object({
  title: z.string(),
  body: z.string(),
  comments: z.array(
    z.object({ author: z.object({ login: z.string() }).nullish(), body: z.string() }),
  ),
});

/** With the user's own `gh`, and so with their login. */
export async function readIssue(typed: string, env: NodeJS.ProcessEnv): Promise<Issue> {
  const url = findIssue(typed);
  if (!url)
    throw new Refusal(
      'invalid',
      "Give an issue's address, such as https://github.com/owner/name/issues/12.",
    );
  const gh = await which('gh', { path: env.PATH ?? env.Path, nothrow: true });
  if (!gh)
    throw new Refusal(
      'not-found',
      "Reading an issue needs GitHub's command line, gh, which is not on PATH. Install it, or paste the issue's text.",
    );
  const args = ['issue', 'view', url, '--json', 'title,body,comments'];
  const options = { env, timeout: minute, maxBuffer: 64 * 2 ** 20, windowsHide: true };
  const { stdout } = await promisify(execFile)(gh, args, options).catch((error: unknown) => {
    const cause = (error as { stderr?: string }).stderr || messageOf(error);
    throw new Refusal('not-found', `gh could not read ${url}: ${shorten(cause, 400)}`);
  });
  const { title, body, comments } = printed.parse(JSON.parse(stdout));
  return {
    url,
    title,
    body,
    comments: comments.map(({ author, body }) => ({ author: author?.login || 'someone', body })),
  };
}
