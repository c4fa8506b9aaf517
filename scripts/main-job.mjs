import { createRequire } from 'node:module';
import '../dev/typescript.mjs';

await createRequire(import.meta.url)('./main-job/main.ts').mainJob();
