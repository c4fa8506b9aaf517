// One run of a check by the engine: the command as it is, narrowed, or in parts.

import path from 'node:path';
import { sum } from 'lodash-es';
import { tail } from '../../base/limits';
import { mayHaveStopped } from '../../evidence/invocations/rest';
import { runnerIn } from '../../evidence/invocations/runners';
import { stagesOf } from '../../evidence/invocations/stages';
import type { ReadFile } from '../../evidence/proposals';
import { verdictOf, withRelativeNames } from '../../evidence/runs';
import type { CommandOutcome, Exit, Invocation, TestResults } from '../../model/evidence';
import type { Ports } from '../../model/ports';
import { type FencedRun, runFenced } from './user-command';

export interface Job {
  /** What the run is recorded as. With nothing else, this is also what is run. */
  command: string;
  /** These run in turn, and the last one's outcome counts. */
  invocations?: Invocation[];
  /** These run in the command's place, whether or not one fails. `exit` stands if none does. */
  rest?: { parts: Invocation[]; exit: Exit };
}

export type Surroundings = Omit<FencedRun, 'isCheck' | 'isScripted' | 'asksPytest'>;

export function readerIn(ports: Ports, directory: string): ReadFile {
  return (name) => ports.readFile(directory, name);
}

export async function runJob(
  ports: Ports,
  { command, invocations, rest }: Job,
  where: Surroundings,
): Promise<CommandOutcome> {
  const ran: (CommandOutcome & { command: string })[] = [];
  for (const each of rest?.parts ?? invocations ?? [{ command }]) {
    const outcome = await invoke(ports, each, where);
    if (typeof outcome.exit !== 'number' || (!rest && each === (invocations?.at(-1) ?? each)))
      return outcome;
    ran.push({
      ...outcome,
      command: each.folder ? `cd ${each.folder} && ${each.command}` : each.command,
    });
  }
  return {
    exit: ran.find(({ exit }) => exit !== 0)?.exit ?? rest?.exit ?? 0,
    output: tail(ran.map((part) => `$ ${part.command}\n${part.output}`).join('\n')),
    results: joinResults(ran.flatMap(({ results }) => results ?? [])),
    ...problemsOf(ran.filter((part) => verdictOf(part) !== 'passed')),
    parts: ran,
  };
}

async function invoke(
  ports: Ports,
  { command, folder = '.', isScripted }: Invocation,
  where: Surroundings,
): Promise<CommandOutcome> {
  const directory = path.join(where.directory, folder);
  const read = readerIn(ports, directory);
  const asksPytest = canAskPytest(command, read);
  const outcome = await runFenced(ports, command, {
    ...where,
    directory,
    isCheck: true,
    isScripted,
    asksPytest,
  });
  return withRelativeNames(withCompleteness(command, outcome, read), where.directory);
}

/** The output alone does not show that a failure has kept a later part of the command from running. */
export function withCompleteness<Run extends CommandOutcome>(
  command: string,
  run: Run,
  read: ReadFile,
): Run {
  return verdictOf(run) === 'failed' && mayHaveStopped(command, run, read)
    ? { ...run, isIncomplete: true }
    : run;
}

/** A project that has a JUnit report of its own must go on getting it. */
function canAskPytest(command: string, read: ReadFile): boolean {
  const [stage, another] = stagesOf(command, read).filter(
    (each) => runnerIn(each)?.name === 'pytest',
  );
  if (!stage || another) return false;
  const settings = ['pyproject.toml', 'pytest.ini', 'pytest.toml', 'setup.cfg', 'tox.ini'].map(
    (name) => read(`${stage.folder}/${name}`),
  );
  return !/junit|--disable-plugin/.test([stage.text, ...settings].join());
}

function problemsOf(
  failed: CommandOutcome[],
): Pick<CommandOutcome, 'findings' | 'errors' | 'isIncomplete' | 'refusedWrites'> {
  const findings = failed.flatMap((part) => part.findings ?? []);
  const errors = failed.flatMap((part) => part.errors ?? []);
  const refusedWrites = failed.flatMap((part) => part.refusedWrites ?? []);
  return {
    ...(refusedWrites.length > 0 && { refusedWrites }),
    ...(findings.length > 0 && { findings }),
    ...(errors.length > 0 && { errors }),
    ...(failed.some(({ isIncomplete }) => isIncomplete) && { isIncomplete: true }),
  };
}

function joinResults(all: TestResults[]): TestResults | undefined {
  if (all.length === 0) return undefined;
  return {
    runners: all.flatMap(({ runners }) => runners),
    passed: all.every(({ passed }) => passed !== undefined)
      ? sum(all.map(({ passed }) => passed))
      : undefined,
    failed: sum(all.map(({ failed }) => failed)),
    skipped: sum(all.map(({ skipped }) => skipped)),
    failing: all.flatMap(({ failing }) => failing),
    broken: all.flatMap(({ broken }) => broken),
    passing: all.every(({ passing }) => passing)
      ? all.flatMap(({ passing = [] }) => passing)
      : undefined,
    details: all.flatMap(({ details }) => details),
  };
}
