// A check that stops at its first failure hides what comes after. This is how to run the rest.

import type { Invocation, Reading } from '../../model/evidence';
import { fileRunBy, isBuild, isCheckName, isLinter, kindOf } from '../commands';
import type { ReadFile } from '../proposals';
import { parseManifest } from '../scripts';
import { programsIn } from '../shell-syntax';
import { hasBailOption, runnerIn, withoutBail, wordOf } from './runners';
import { invocationOf, type Stage, stagesOf, valuesOf, withWords } from './stages';

/** These run a script in each package of a workspace, and stop at the first that fails unless they get the option. */
const fanOuts = [
  { call: /(^| )turbo( |$)/, option: '--continue' },
  { call: /(^| )lerna run/, option: '--no-bail' },
  { call: /^pnpm .*(-r|--recursive|-F|--filter)\b/, option: '--no-bail' },
];

/** Whether a run that has failed may have left a part of its command unrun. */
export function mayHaveStopped(command: string, run: Reading, read: ReadFile): boolean {
  const stages = workingStagesOf(command, read);
  const couldRunTests = (stage: Stage): boolean =>
    !isLinter(valuesOf(stage)) && !isBuild(valuesOf(stage));
  const reachedLast =
    stages.length <= 1 || (run.results !== undefined && !stages.slice(0, -1).some(couldRunTests));
  return (
    run.isIncomplete === true ||
    !reachedLast ||
    stages.some((stage) => hidesChain(stage, read) || bailsSilently(stage, read))
  );
}

/** The commands that together run a check to its end. There are none if that is not safe, or would change nothing. */
export function partsToRun(command: string, read: ReadFile): Invocation[] {
  const stages = workingStagesOf(command, read);
  const parts = stages.map((stage) => goingOn(withoutBail(stage)));
  // The first stage has run anyway. A later one may publish or delete, and count on the earlier ones passing.
  const isSafe = (stage: Stage, index: number): boolean =>
    !hidesChain(stage, read) &&
    (fanOutIn(stage) ? asksOnlyForChecks(stage) : index === 0 || stage.isCheck);
  const differs = parts.length > 1 || parts[0]?.text !== stages[0]?.text;
  return differs && stages.every(isSafe) ? parts.map((part) => invocationOf(part)) : [];
}

function workingStagesOf(command: string, read: ReadFile): Stage[] {
  return stagesOf(command, read).filter(
    ({ text }) => kindOf(text) !== 'look' || /grep|--exit-code/.test(text),
  );
}

/** The stage runs several programs in a way that cannot be opened up. */
function hidesChain(stage: Stage, read: ReadFile): boolean {
  const values = valuesOf(stage);
  if (/^(g?make|just|task|rake|npm-run-all|run-[sp]|nox|tox)$|^yarn$/.test(values[0] ?? ''))
    return values[0] !== 'yarn' || values[1] === 'workspaces';
  const file = fileRunBy(values);
  const script = file === undefined ? undefined : read(`${stage.folder}/${file}`);
  const isShell = /^(ba)?sh$/.test(values[0] ?? '') || /^#!.*\b(ba|z|da)?sh\b/.test(script ?? '');
  const programs = programsIn(isShell && script ? script : stage.text).filter(
    (program) =>
      program.length === 0 ||
      (program[0] !== 'set' && program[0] !== 'tee' && kindOf(program.join(' ')) !== 'look'),
  );
  return programs.length > 1 || programs[0]?.length === 0;
}

/** The other runners say so in their output. */
function bailsSilently(stage: Stage, read: ReadFile): boolean {
  const call = runnerIn(stage);
  if (!call) return goingOn(stage) !== stage;
  if (!['mocha', 'unittest', 'go'].includes(call.name)) return false;
  if (call.name !== 'mocha' || hasBailOption(call)) return hasBailOption(call);
  if (valuesOf(stage).includes('--no-bail')) return false;
  const here = (name: string): string | undefined => read(`${stage.folder}/${name}`);
  const settings = ['js', 'cjs', 'mjs', 'json', 'jsonc', 'yaml', 'yml'].map((ending) =>
    here(`.mocharc.${ending}`),
  );
  return /\bbail["']?\s*:\s*true/.test(
    settings.join() + JSON.stringify(parseManifest(here('package.json'))?.mocha),
  );
}

function fanOutIn(stage: Stage): (typeof fanOuts)[number] | undefined {
  return fanOuts.find(({ call }) => call.test(valuesOf(stage).join(' ')));
}

function goingOn(stage: Stage): Stage {
  const { option } = fanOutIn(stage) ?? {};
  const values = valuesOf(stage);
  if (!option || values.some((value) => value.startsWith(option))) return stage;
  // pnpm passes what follows a script's name on to the script.
  const place =
    values[0] === 'pnpm' && option === '--no-bail'
      ? 1
      : values.includes('--')
        ? values.indexOf('--')
        : values.length;
  return withWords(stage, stage.words.toSpliced(place, 0, wordOf(option)));
}

function asksOnlyForChecks(stage: Stage): boolean {
  const values = valuesOf(stage);
  return values.every(
    (value, index) =>
      /^(-|(npx|npm|pnpm|yarn|exec|turbo|lerna|run)$)/.test(value) ||
      /^(-F|--filter)$/.test(values[index - 1] ?? '') ||
      isCheckName(value),
  );
}
