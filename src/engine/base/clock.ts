import type { Cancel } from './signal';

export interface Clock {
  now(): number;
  after(ms: number, action: () => void): Cancel;
}

export const second = 1000;
export const minute = 60 * second;

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}
