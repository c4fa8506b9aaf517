import { isDeepStrictEqual } from 'node:util';
import { briefing, check, replan, report, type Sample, shell } from './moves';
import { compare } from './samples/compare';
import { debug } from './samples/debug';
import { deliver } from './samples/deliver';
import { explore } from './samples/explore';
import { flexible } from './samples/flexible';
import type { ModelRequest, Move, Script } from './scripted-model';

const samples: Record<string, Sample> = {
  Flexible: flexible,
  Debug: debug,
  Explore: explore,
  Deliver: deliver,
  Compare: compare,
};

/** Deals with the sample project's one bug, as the task's playbook has it. */
export const sampleScript: Script = (request) => {
  if (request.role === 'other') return 'This is the scripted model. It only follows its script.';
  if (request.role === 'worker') return work(request);
  const [, name = 'Flexible'] = /^## The (\w+).* playbook$/m.exec(request.prompts[0]) ?? [];
  return coordinate(samples[name], request);
};

const isSuite = (move?: Move) => isDeepStrictEqual(move, shell('npm test'));

function work(request: ModelRequest): Move {
  const moves = Object.values(samples)
    .map((each) => (request.step ? each.workers[request.step] : each.sealed?.(request)))
    .find(Boolean);
  const move = moves?.[request.repliesThisTurn];
  if (isSuite(move) && request.prompts[0].includes('call taskwright_check')) return check;
  return move ?? report({ outcome: 'failed', summary: 'The script has run out.' });
}

function coordinate(sample: Sample, { prompts, results, repliesThisTurn }: ModelRequest): Move {
  const prompt = prompts.at(-1) ?? '';
  if (!results.some((result) => result.includes('The plan is accepted'))) return sample.plan;
  if (prompt.includes('Nothing is left to run')) {
    const proven = prompt.includes('Ready needs nothing more');
    const moves = sample.closing.filter((move) => !proven || !isSuite(move));
    return moves[repliesThisTurn] ?? 'That is all that I can do.';
  }
  if (prompts.length === 1 || repliesThisTurn > 0) return 'The steps are under way.';
  const interrupted = /interrupted part-way.*\n((?:- .*\n?)+)/
    .exec(prompt)?.[1]
    ?.match(/(?<=- ).*/g);
  if (interrupted) return replan({ retry: interrupted.map((key) => ({ key })) });
  return sample.replan?.(prompt) ?? briefing('The scripted plan is going on as written.');
}
