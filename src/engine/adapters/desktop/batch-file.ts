// Writes a Windows batch file. cmd.exe reads one in the console's code page, which differs from one
// machine to the next and has only ASCII in common with UTF-8.

export interface BatchCommand {
  comment: string;
  /** The program and its arguments. */
  words: string[];
  variables: Record<string, string>;
  /** Batch syntax that follows the words, such as a redirection. It must be ASCII. */
  tail: string;
}

/** `env` is the user's. A path in their profile is named by its variable, which keeps their name out of the file. */
export function batchFile(
  { comment, words, variables, tail }: BatchCommand,
  { USERPROFILE: profile }: NodeJS.ProcessEnv,
): string {
  const literal = (text: string): string => text.replaceAll('%', '%%');
  const spell = (text: string): string =>
    profile && text.toLowerCase().startsWith(`${profile.toLowerCase()}\\`)
      ? `%USERPROFILE%${literal(text.slice(profile.length))}`
      : literal(text);
  const settings = Object.entries(variables).map(
    ([name, value]) => `set "${name}=${spell(value)}"`,
  );
  const command = `${words.map((word) => `"${spell(word)}"`).join(' ')} ${tail}`;
  const isAscii = /^[ -~]*$/.test([...settings, command].join(''));
  return [
    '@echo off',
    `rem ${comment}`,
    // With delayed expansion, an exclamation mark in a path would begin a variable.
    'setlocal DisableDelayedExpansion',
    ...(isAscii ? [...settings, command] : readAsUtf8(settings, command)),
    '',
  ].join('\r\n');
}

/**
 * A line is read whole before any of it runs, so the user's code page is back before the program
 * starts. chcp would swallow what is piped to the batch file, so it is given no input.
 */
function readAsUtf8(settings: string[], command: string): string[] {
  return [
    `for /f "tokens=2 delims=:." %%p in ('chcp ^<nul') do set "TASKWRIGHT_CODE_PAGE=%%p"`,
    'chcp 65001 <nul >nul',
    ...settings,
    `chcp %TASKWRIGHT_CODE_PAGE% <nul >nul & ${command}`,
  ];
}
