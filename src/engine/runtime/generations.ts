import type { Generation } from './generation';
import { openCode1 } from './opencode-1/generation';

export const generations: Generation[] = [openCode1];
