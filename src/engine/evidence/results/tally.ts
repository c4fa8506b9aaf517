import type { TestResults } from '../../model/evidence';

/** Between the names of a test's suites and its own. */
export const nesting = ' › ';

const room = { failing: 50_000, passing: 150_000, name: 300 };

/** One kind of output. `end` gives nothing unless it has seen a whole report of its kind. */
export interface Format {
  end(): Tally | undefined;
}

/** What one runner has reported so far. Names past a limit are dropped, and counts never are. */
export class Tally {
  passed? = 0;
  failed = 0;
  skipped = 0;
  /** The runner stopped before it had run every test. */
  isIncomplete = false;
  readonly failing = new Names(room.failing);
  readonly broken = new Names(room.failing);
  readonly passing = new Names(room.passing);

  constructor(readonly runner: string) {}

  count({ passed = 0, failed = 0, skipped = 0 }): void {
    this.passed = (this.passed ?? 0) + passed;
    this.failed += failed;
    this.skipped += skipped;
  }

  /** For a runner that names every test. A file is named only when it did not load. */
  add(outcome: 'passed' | 'failed' | 'skipped', name: string): void {
    if (outcome === 'failed' && isFileName(name)) return this.broken.add(name);
    this.count({ [outcome]: 1 });
    if (outcome === 'failed') this.failing.add(name);
    if (outcome === 'passed') this.passing.add(leafOf(name));
  }
}

export class Names {
  readonly all: string[] = [];
  complete = true;

  constructor(private room: number) {}

  add(name: string): void {
    const kept = name.trim().slice(0, room.name);
    this.complete &&= (this.room -= kept.length + 4) >= 0;
    if (this.complete) this.all.push(detached(kept));
  }
}

/** One command may run several runners, or one runner several times. */
export function sumOf(tallies: Tally[]): Omit<TestResults, 'details'> {
  const sum = (of: (tally: Tally) => number): number =>
    tallies.reduce((total, tally) => total + of(tally), 0);
  const namesPasses = tallies.every(
    ({ passed = Infinity, passing }) => passing.complete && passing.all.length >= passed,
  );
  return {
    runners: tallies.map(({ runner }) => runner),
    passed: tallies.every(({ passed }) => passed !== undefined)
      ? sum(({ passed = 0 }) => passed)
      : undefined,
    failed: sum(({ failed }) => failed),
    skipped: sum(({ skipped }) => skipped),
    failing: tallies.flatMap(({ failing }) => failing.all),
    broken: tallies.flatMap(({ broken }) => broken.all),
    passing: namesPasses ? tallies.flatMap(({ passing }) => passing.all) : undefined,
  };
}

/** A test's own name, without those of its file and suites. */
export function leafOf(name: string): string {
  return name.split(/ › |::/).at(-1) ?? name;
}

export function isFileName(name: string): boolean {
  return /^(\S*|([A-Z]:)?[/\\].*)\.[cm]?[jt]sx?$/.test(name);
}

/** A slice of a string keeps all of that string in memory. */
export function detached(text: string): string {
  return Buffer.from(text).toString();
}
