import { cloneDeepWith } from 'lodash-es';
import type { Reading } from '../model/evidence';

/** Output is stored and shown, and a plain `env` prints the providers' keys. The output may be JSON. */
export function withoutSecrets(output: string, env: NodeJS.ProcessEnv): string {
  let text = output.replace(/(?:\b|(?<=\\[nrt]))sk-(?=[\w-]*\d)[\w-]{20,}/g, '[hidden]');
  for (const [name, value = ''] of Object.entries(env)) {
    const isSecret = /(KEY|TOKEN|SECRET|PASSWORD|_PAT)$/i.test(name) && value.length >= 8;
    const spellings = isSecret ? [value, JSON.stringify(value).slice(1, -1)] : [];
    for (const spelling of spellings) text = text.replaceAll(spelling, '[hidden]');
  }
  return text;
}

export function readingWithoutSecrets(reading: Reading, env: NodeJS.ProcessEnv): Reading {
  const hide = (value: unknown): unknown =>
    Array.isArray(value) && value.length > 0
      ? withoutSecrets(value.join('\0'), env).split('\0')
      : undefined;
  return cloneDeepWith(reading, hide) as Reading;
}
