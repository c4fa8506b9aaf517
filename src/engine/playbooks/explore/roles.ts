import * as z from 'zod';
import { paragraphs } from '../../base/prose';
import { shortText } from '../../base/schemas';
import type { Role } from '../../model/playbook';
import { code, labelled, withCodeSpans } from '../../reports/markdown';
import * as prompts from './prompts';

const points = z.array(shortText).max(100);

const map = z.object({
  settled: z
    .array(
      z.object({
        point: shortText,
        by: shortText.describe('What settles it, such as the goal or a file.'),
      }),
    )
    .max(100),
  open: points,
  vague: points,
  outOfScope: points,
});

export const mapper: Role<z.output<typeof map>> = {
  name: 'mapper',
  duty: prompts.map,
  writes: false,
  artifact: {
    schema: map,
    render: ({ settled, open, vague, outOfScope }) =>
      paragraphs(
        labelled(
          'Settled',
          settled.map(({ point, by }) =>
            withCodeSpans(`${point} (according to the mapper: ${by})`),
          ),
        ),
        labelled('Open questions at the start', open.map(withCodeSpans)),
        labelled('Still vague', vague.map(withCodeSpans)),
        labelled('Out of scope', outOfScope.map(withCodeSpans)),
      ),
  },
};

const research = z.object({
  facts: z.array(z.object({ fact: shortText, source: shortText })).max(100),
  unknown: points.optional(),
});

export const researcher: Role<z.output<typeof research>> = {
  name: 'researcher',
  duty: prompts.research,
  writes: false,
  artifact: {
    schema: research,
    render: ({ facts, unknown = [] }) =>
      paragraphs(
        labelled(
          'Found',
          facts.map(({ fact, source }) => `${withCodeSpans(fact)} (${code(source)})`),
        ),
        labelled('Still unknown', unknown.map(withCodeSpans)),
      ),
  },
};

const prototype = z.object({ tried: shortText, learned: points.min(1) });

export const prototyper: Role<z.output<typeof prototype>> = {
  name: 'prototyper',
  duty: prompts.prototype,
  writes: true,
  worktree: 'throwaway',
  artifact: {
    schema: prototype,
    render: ({ tried, learned }) =>
      paragraphs(
        `**Tried:** ${withCodeSpans(tried)}`,
        labelled('Learned', learned.map(withCodeSpans)),
      ),
  },
};

const reversal = {
  easy: 'Easy to reverse.',
  costly: 'Costly to reverse.',
  permanent: 'Cannot be reversed.',
};

const option = z.object({
  label: shortText,
  consequences: shortText,
  reversibility: z.enum(['easy', 'costly', 'permanent']),
});
const choice = z.object({
  question: shortText,
  options: z.array(option).min(2).max(10),
  recommendation: shortText.optional(),
});

const leaveOpen = { label: 'Leave it open', description: 'Continue without deciding this.' };

function describe({ consequences, reversibility }: z.output<typeof option>): string {
  return `${consequences} ${reversal[reversibility]}`;
}

export const decider: Role<z.output<typeof choice>> = {
  name: 'decider',
  duty: prompts.decide,
  writes: false,
  after: [mapper.name],
  artifact: {
    schema: choice,
    decision: ({ question, options, recommendation }) => ({
      question,
      why: recommendation ? `The decider recommends: ${withCodeSpans(recommendation)}` : '',
      options: [
        ...options.map((each) => ({ label: each.label, description: describe(each) })),
        // The decider may have offered it already, and two options must not read the same.
        ...(options.some(({ label }) => label === leaveOpen.label) ? [] : [leaveOpen]),
      ],
    }),
    render: ({ question, options, recommendation }) =>
      paragraphs(
        labelled(
          withCodeSpans(question),
          options.map((each) => withCodeSpans(`${each.label}: ${describe(each)}`)),
        ),
        recommendation && `**Recommended:** ${withCodeSpans(recommendation)}`,
      ),
  },
};
