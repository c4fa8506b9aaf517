// Importing this lets `require` load the project's TypeScript.
import Module from 'node:module';
import { fileURLToPath } from 'node:url';

Module.createRequire(import.meta.url)('tsx/cjs');

// tsx leaves an `import()` to Node, which cannot load TypeScript.
const compile = Module.prototype._compile;
Module.prototype._compile = function (code, file, ...rest) {
  const required = file.endsWith('.ts')
    ? code.replace(/\bimport(\("\.[^"]*"\))/g, 'Promise.resolve(require$1)')
    : code;
  return compile.call(this, required, file, ...rest);
};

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
