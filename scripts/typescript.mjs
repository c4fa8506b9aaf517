// Importing this lets `require` load the project's TypeScript.
import Module from 'node:module';
import { fileURLToPath } from 'node:url';

Module.createRequire(import.meta.url)('tsx/cjs');

// tsx turns imports into requires, but OpenCode's clients export themselves only to `import`.
const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, ...rest) {
  try {
    return resolveFilename.call(this, request, ...rest);
  } catch (error) {
    if (error.code !== 'ERR_PACKAGE_PATH_NOT_EXPORTED') throw error;
    return fileURLToPath(import.meta.resolve(request));
  }
};
