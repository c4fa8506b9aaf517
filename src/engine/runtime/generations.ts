import type { Generation } from './generation';
import { openCode1 } from './opencode-1/generation';
import { openCode2 } from './opencode-2/generation';

export const generations: Generation[] = [openCode1, openCode2];
