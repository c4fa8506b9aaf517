import which from 'which';
import * as z from 'zod';
import { minute } from '../../base/clock';
import { Refusal } from '../../base/errors';
import { shorten } from '../../base/prose';
import { findIssue, type Issue } from '../../model/issue';
import { runProgram } from '../programs';

const issueSchema = z.object({
  title: z.string(),
  body: z.string(),
  comments: z.array(
    z.object({ author: z.object({ login: z.string() }).nullish(), body: z.string() }),
  ),
});

/** Reads an issue with the user's own `gh`, and so with their login. */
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
  const { status, stdout, stderr } = await runProgram(gh, args, { env, timeoutMs: minute });
  if (status !== 0)
    throw new Refusal(
      'not-found',
      `gh could not read ${url}: ${shorten(stderr, 400) || 'gh printed no error.'}`,
    );
  const { title, body, comments } = issueSchema.parse(JSON.parse(stdout.toString()));
  return {
    url,
    title,
    body,
    comments: comments.map(({ author, body }) => ({ author: author?.login || 'someone', body })),
  };
}
