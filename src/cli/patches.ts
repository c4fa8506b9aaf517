import type { UnneededPart } from '../engine/api/views';
import { spelledOut } from './safe-text';
import type { Colors } from './terminal';

/** A patch for a terminal: harmless, in colour, and with a mark on the first line of each part that no test needs. */
export function patchForReading(patch: string, parts: UnneededPart[], colors: Colors): string {
  const unmarked = new Set(parts);
  let file = '';
  let number = 0;
  return spelledOut(patch.replaceAll('\r\n', '\n')).replace(/^[-+@d ].*/gm, (text) => {
    if (/^(diff |--- |\+\+\+ |deleted )/.test(text)) {
      if (text.startsWith('+++ ')) file = text.trimEnd();
      return colors.bold(text);
    }
    const [, start] = /^@@ \S+ \+(\d+)/.exec(text) ?? [];
    if (start) number = Number(start);
    if (text.startsWith('@') || text.startsWith('d')) return colors.cyan(text);
    const at = text.startsWith('-') ? number : number++;
    if (text.startsWith(' ')) return text;
    // The patch names a file from the top of the repository, and a part from the project's folder.
    const part = [...unmarked].find(
      ({ path, lines }) =>
        file.endsWith(`/${path.replaceAll('../', '')}`) && at >= lines[0] && at <= lines[1],
    );
    const mark = part && unmarked.delete(part) ? colors.yellow('  ← no test needs this part') : '';
    return (text.startsWith('+') ? colors.green : colors.red)(text) + mark;
  });
}
