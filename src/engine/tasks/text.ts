import * as z from 'zod';
import { limits } from '../limits';

export function longText(name: string): z.ZodString {
  const limit = limits.textLength.toLocaleString('en');
  return z
    .string(`${name} must be text.`)
    .max(limits.textLength, `${name} can have at most ${limit} characters.`);
}

export function filledText(name: string): z.ZodString {
  return longText(name).regex(/\S/, `${name} must not be empty.`);
}

export const shortText = z.string().trim().min(1).max(2000);
export const commandText = z.string().trim().min(1).max(10_000);
