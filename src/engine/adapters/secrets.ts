import { cloneDeepWith } from 'lodash-es';
import { hiding } from '../base/prose';
import type { Reading } from '../model/evidence';

/** Output is stored and shown, and a plain `env` prints the providers' keys. The output may be JSON. */
export function withoutSecrets(output: string, env: NodeJS.ProcessEnv): string {
  return hiding(secretsIn(output, env), output);
}

/** The user's own keys that a text holds, longest first, since one may begin with another. */
export function secretsIn(text: string, env: NodeJS.ProcessEnv): string[] {
  const ofProviders = text.match(/(?:\b|(?<=\\[nrt]))sk-(?=[\w-]*\d)[\w-]{20,}/g) ?? [];
  const ofVariables = Object.entries(env).flatMap(([name, value = '']) =>
    /(KEY|TOKEN|SECRET|PASSWORD|_PAT)$/i.test(name) && value.length >= 8
      ? [value, JSON.stringify(value).slice(1, -1)].filter((each) => text.includes(each))
      : [],
  );
  return [...new Set([...ofProviders, ...ofVariables])].sort((a, b) => b.length - a.length);
}

export function readingWithoutSecrets(reading: Reading, env: NodeJS.ProcessEnv): Reading {
  const hide = (value: unknown): unknown =>
    Array.isArray(value) && value.length > 0
      ? withoutSecrets(value.join('\0'), env).split('\0')
      : undefined;
  return cloneDeepWith(reading, hide) as Reading;
}
