import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const repository = path.resolve(path.dirname(fileURLToPath(import.meta.url)), '..');
export const tools = path.join(repository, '.tools');
export const vsix = path.join(repository, 'taskwright.vsix');

/** The file name of a native program on this platform. */
export function executable(name) {
  return process.platform === 'win32' ? `${name}.exe` : name;
}
