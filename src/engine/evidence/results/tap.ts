import { format, type LineFormat } from './line-format';
import { nesting, type Tally } from './tally';

/** The TAP libraries keep every failure and stop at the first report, so none of them is used. */
export function tap(): LineFormat {
  /** By indent: the name of the subtest that is open, and how its own subtests went. */
  const levels: { name?: string; inner?: 'ok' | 'failed' }[] = [];
  /** A test counts once its diagnostics have been read, which may say that it is an empty suite. */
  let pending: Parameters<Tally['add']> | undefined;
  let diagnosticsEnd: string | undefined;
  let begun = false;
  let planned = false;

  return format('tap', (tally) => (line) => {
    if (diagnosticsEnd !== undefined) {
      if (line === diagnosticsEnd || !/^(\s|$)/.test(line)) diagnosticsEnd = undefined;
      else if (pending?.[0] === 'passed' && line.endsWith("type: 'suite'")) pending = undefined;
      if (/^(\s|$)/.test(line)) return;
    } else if (/^ +---$/.test(line)) {
      diagnosticsEnd = line.replace('---', '...');
      return;
    }
    if (pending) tally.add(...pending);
    pending = undefined;

    const [, indent = '', text = ''] = /^((?: {4}){0,20})(.*)$/.exec(line) ?? [];
    const depth = indent.length / 4;
    if (text.startsWith('# Subtest: ')) levels[depth] = { name: text.slice(11) };
    const [point, not, name = '', directive] =
      /^(not )?ok \d+(?: -)? ?(.*?)(?:(?<!\\)# (skip|todo|time=).*)?$/i.exec(text) ?? [];
    if (point) {
      const outcome = directive && directive !== 'time=' ? 'skipped' : not ? 'failed' : 'passed';
      const inner = levels[depth]?.inner;
      const suites = levels.slice(0, depth).flatMap((level) => level.name ?? []);
      // A suite is no test, unless it fails for a reason of its own.
      if (!inner || (outcome === 'failed' && inner === 'ok'))
        pending = [outcome, [...suites, name.trim()].join(nesting)];
      else if (outcome === 'passed') tally.passing.add(name);
      levels.length = depth;
      const parent = depth > 0 ? (levels[depth - 1] ??= {}) : {};
      if (parent.inner !== 'failed') parent.inner = outcome === 'failed' ? 'failed' : 'ok';
    }
    begun ||= point !== undefined || line.startsWith('TAP version ');
    planned ||= /^1\.\.\d+( #.*)?$/.test(line);
    return begun && planned;
  });
}
