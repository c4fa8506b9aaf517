// On Windows each script of a Python environment is an .exe that holds the full path of the environment's
// interpreter. An unchanged copy would run the user's own environment, and test the user's own code.

/** The patterns read bytes as Latin-1. pip puts a `#!` line between the program and a zip archive. */
const ofPip = /#!("[^"\0\r\n]{1,1000}"|[^\0\r\n]{1,1000}?\.exe)(?=[^\0\r\n]{0,99}[\r\n]+PK)/g;
/** uv stores the bare path, in a resource or at the end of the file. Its `#!` line is inside the archive, and is never read. */
const ofUv = /(?<!#!"?)(?:[a-z]:\\|\\\\|\/)[^\0\r\n"]{1,1000}?[\\/]Scripts[\\/](pythonw?\.exe)/gi;

export function isLauncher(name: string): boolean {
  return /(^|\/)Scripts\/[^/]+\.exe$/i.test(name);
}

export function repointLauncher(bytes: Buffer, relocate: (text: string) => string): Buffer {
  const moved = (found: string): string =>
    Buffer.from(relocate(Buffer.from(found, 'latin1').toString())).toString('latin1');
  const text = bytes.toString('latin1');
  // The archive's offsets count from its own start, so the line may change its length.
  const byPip = text.replace(ofPip, (line, program: string) => {
    const bare = program.replaceAll('"', '');
    return moved(bare) === bare ? line : `#!"${moved(bare)}"`;
  });
  // Here the length must stay. uv takes a relative path from the launcher's folder, and Windows ignores repeated backslashes.
  const byUv = (): string =>
    text.replace(ofUv, (found, name: string) =>
      moved(found) === found ? found : '.'.padEnd(found.length - name.length, '\\') + name,
    );
  return Buffer.from(byPip === text ? byUv() : byPip, 'latin1');
}
