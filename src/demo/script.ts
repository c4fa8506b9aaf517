import { isDeepStrictEqual } from 'node:util';
import { flexible } from './flexible';
import { briefing, check, replan, report, type Sample, shell } from './moves';
import { planRound, withReplies, workInRound } from './rounds';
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
  // A step that looks again has the first one's key, and a number.
  const key = request.step?.replace(/-\d+$/, '');
  const moves =
    workInRound(request) ??
    samples.map((each) => (key ? each.workers[key] : each.sealed?.(request))).find(Boolean);
  const move = moves?.[request.repliesThisTurn];
  if (isSuite(move) && /call taskwright_check(?! with)/.test(request.prompts[0] ?? ''))
    return check;
  return move ?? report({ outcome: 'failed', summary: 'The script has run out.' });
}

function coordinate(sample: Sample, request: ModelRequest): Move {
  const { prompts, results, repliesThisTurn } = request;
  const prompt = prompts.at(-1) ?? '';
  if (sample.plan && !results.some((result) => /The plan (is accepted|has no step)/.test(result)))
    return sample.plan;
  const round = repliesThisTurn === 0 && planRound(sample, request);
  if (round) return round;
  if (/Nothing is left to run|The task is not Ready/.test(prompt)) {
    const proven =
      /Ready needs nothing more|Ready still needs:\n- The user has no reply[^\n]*\n\n/.test(prompt);
    const moves = sample.closing.filter((move) => !proven || !isSuite(move));
    return withReplies(moves[repliesThisTurn], request) ?? 'That is all that I can do.';
  }
  if (repliesThisTurn > 0) return 'The steps are under way.';
  const interrupted = /interrupted part-way.*\n((?:- .*\n?)+)/
    .exec(prompt)?.[1]
    ?.match(/(?<=- ).*/g);
  if (interrupted) return replan({ retry: interrupted.map((key) => ({ key })) });
  return sample.replan?.(prompt) ?? briefing('The scripted plan is going on as written.');
}
