import type { Context } from './context';
import { Exit } from './exit';
import { hasConfig } from './locate';
import { safe } from './safe-text';

/**
 * Comes before anything is run. A command that the user types is their own, as `opencode` would be.
 * The repository's commands need their word, and so does a folder that an editor holds untrusted.
 */
export async function settleTrust(context: Context): Promise<void> {
  const { canAsk } = context.terminal;
  const trust = context.preferences.trust ?? context.runner.keptPreferences().trust;
  const isConfigured = hasConfig(context.directory);
  if (trust === 'trusted' || (trust === undefined && (!isConfigured || context.knowsOfDistrust)))
    return;

  const why = isConfigured
    ? 'The commands in its .taskwright folder will run on your machine.'
    : 'Your editor does not trust this folder, and OpenCode loads plugins from it.';
  if (canAsk && (await context.prompts.confirm(`Do you trust ${safe(context.directory)}? ${why}`)))
    context.preferences.trust = 'trusted';
  else if (trust === 'untrusted')
    throw new Exit(
      'needsUser',
      'Nothing was started, because this folder is not trusted. If you trust it, add --trust.',
    );
  else
    warnOfDistrust(
      context,
      'The commands and settings in .taskwright/ are left out, because this folder is not trusted. Add --trust to use them.',
    );
}

/** One warning is enough for a command, however many things the lack of trust affects. */
export function warnOfDistrust(context: Context, message: string): void {
  if (!context.knowsOfDistrust) context.terminal.warn(message);
  context.knowsOfDistrust = true;
}
