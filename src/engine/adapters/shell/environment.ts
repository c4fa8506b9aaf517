import path from 'node:path';
import type { CommandRun } from '../../model/ports';
import { relocatedVariables } from '../relocation';

/** The environment of a check or a set-up command. */
export function environmentFor(
  { directory, isCheck, isScripted, isTrial }: CommandRun,
  inherited: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = {
    ...inherited,
    ...relocatedVariables(directory, inherited),
    // The extension host has this set, and it would turn any Electron that a check starts into Node.
    ELECTRON_RUN_AS_NODE: undefined,
    // With this, no runner watches for changes or reuses a server that is running.
    ...(isCheck && { CI: 'true' }),
    ...(isTrial && { PYTHONDONTWRITEBYTECODE: '1' }),
  };
  if (!isScripted) return env;
  // Windows spells it "Path".
  const name = Object.keys(env).find((each) => each.toUpperCase() === 'PATH') ?? 'PATH';
  return { ...env, [name]: [...packageBins(directory), env[name]].join(path.delimiter) };
}

function packageBins(directory: string): string[] {
  const above = path.dirname(directory);
  return [
    path.join(directory, 'node_modules', '.bin'),
    ...(above === directory ? [] : packageBins(above)),
  ];
}
