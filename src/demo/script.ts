import { isDeepStrictEqual } from 'node:util';
import { flexible } from './flexible';
import { briefing, check, replan, report, type Sample, shell } from './moves';
import type { ModelRequest, Move, Script } from './scripted-model';

/** Deals with the sample project's one bug. `others` has its ways under other playbooks, by their names. */
export function scriptOf(others: Record<string, Sample> = {}): Script {
  return (request) => {
    if (request.role === 'other') return 'This is the scripted model. It only follows its script.';
    if (request.role === 'worker') return work([flexible, ...Object.values(others)], request);
    const [, name = ''] = /^## The (\w+).* playbook$/m.exec(request.prompts[0] ?? '') ?? [];
    return coordinate(others[name] ?? flexible, request);
  };
}

const isSuite = (move?: Move): boolean => isDeepStrictEqual(move, shell('npm test'));

function work(samples: Sample[], request: ModelRequest): Move {
  const moves = samples
    .map((each) => (request.step ? each.workers[request.step] : each.sealed?.(request)))
    .find(Boolean);
  const move = moves?.[request.repliesThisTurn];
  if (isSuite(move) && request.prompts[0]?.includes('call taskwright_check')) return check;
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
