// Text that a host must not act on. An unseen character does that, so the text reads the same.

/** The word joiner, which is invisible and allows no line break. */
const joiner = '\u2060';

const mention = /(?<![a-z\d])@(?=[\w-])|&(?=commat;)|&#(?=0*64\b|x0*40\b)/gi;
/** GitLab also has `!12` for a merge request, and others for milestones, epics and snippets. */
const reference = /#(?=\d|x[\da-f])|[!%&$](?=\d)|&(?=num;|excl;)|\bGH-(?=\d)/gi;
const closingByAddress = /\b(clos|fix|resolv|implement)(\w*[\s:*_]+(issues?\s+)?[<[(]?http)/gi;
/** In a commit's message, these keep the host from running its checks. */
const skipping = /\[(?=(skip|no)[ _-](ci|actions)]|(ci|actions)[ _-]skip])|\bskip-(?=checks:)/gi;
/** GitLab runs a line that begins with a slash, as many bots do. */
const commandLine = /^[\s>]*?\/(?=\w)/gm;

/** For the user's own words: they notify nobody and run nothing, and their references stay live. */
export function withoutMentions(text: string): string {
  return text.replace(mention, `$&${joiner}`).replace(commandLine, `$&${joiner}`);
}

/** For anyone else's words: they also refer to no issue, close none and skip no check. */
export function inert(text: string): string {
  return withoutMentions(text)
    .replace(reference, `$&${joiner}`)
    .replace(skipping, `$&${joiner}`)
    .replace(closingByAddress, `$1${joiner}$2`)
    .replaceAll(joiner + joiner, joiner);
}

/** Bots look anywhere in a comment for words such as `/deploy`, `.deploy` and `!build`. */
export function withoutCommands(text: string): string {
  return text.replace(/(?<![\p{L}\p{N}:/.])[/.!](?=\p{L})/gu, `$&${joiner}`);
}
