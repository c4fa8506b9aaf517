import * as z from 'zod';
import * as prompts from './prompts';
import { bullets, paragraphs } from '../../base/prose';
import { commandText, shortText } from '../../base/schemas';
import type { Role } from '../../model/playbook';
import { resultOf } from '../../model/queries';
import type { Step, Task } from '../../model/task';
import { code, plain, withCodeSpans } from '../../reports/markdown';
import { artifactsOf, mustBeNoWorse, mustCover } from '../gates';
import { implementer } from './fixing';

const finding = z.object({
  severity: z.enum(['high', 'medium', 'low']),
  file: shortText.describe("Relative to the project's folder."),
  line: z.int().min(1).optional(),
  problem: shortText,
});
const review = z.object({ findings: z.array(finding).max(100) });
type Finding = z.output<typeof finding>;

function reviewer(name: string, duty: string): Role<z.output<typeof review>> {
  return {
    name,
    duty,
    writes: false,
    conversation: 'fresh',
    after: [implementer.name],
    artifact: {
      schema: review,
      render: ({ findings }) => bullets(findings.map(findingLine)) || 'No findings.',
    },
  };
}

export const standardsReviewer = reviewer('standards-reviewer', prompts.reviewStandards);
export const requestReviewer = reviewer('request-reviewer', prompts.reviewRequest);
export const reviewers = [standardsReviewer, requestReviewer];

const resolutions = z.object({
  resolutions: z.array(
    z.object({
      finding: z.int().describe('Its number.'),
      action: z.enum(['addressed', 'deferred']),
      reason: shortText,
    }),
  ),
});
type Resolution = z.output<typeof resolutions>['resolutions'][number];

export const resolver: Role<z.output<typeof resolutions>> = {
  name: 'resolver',
  duty: prompts.resolve,
  standIn: implementer.name,
  writes: true,
  conversation: { continues: implementer.name },
  after: reviewers.map(({ name }) => name),
  skip: (task) => (openFindings(task).length ? undefined : 'the reviews found nothing to resolve'),
  context: (task) =>
    openFindings(task)
      .map((each) => `Finding ${each.number} (${each.severity}, ${placeOf(each)}): ${each.problem}`)
      .join('\n'),
  artifact: {
    schema: resolutions,
    problems: (value, { task }) =>
      mustCover(
        'finding',
        openFindings(task).map(({ number }) => number),
        value.resolutions.map((each) => each.finding),
      ),
    render: (value, task) =>
      findingList(
        findingsOf(task).filter(({ number }) =>
          value.resolutions.some((each) => each.finding === number),
        ),
      ),
  },
};

type Tracked = Finding & { number: number; review: string; resolution?: Resolution };

/** Numbered in the order in which they were reported, so that a later review renumbers none. */
function findingsOf(task: Task): Tracked[] {
  const settled = artifactsOf(task, resolver).flatMap(({ value }) => value.resolutions);
  return reviewsOf(task)
    .flatMap(({ step, value }) => value.findings.map((each) => ({ ...each, review: step.key })))
    .map((each, index) => ({
      ...each,
      number: index + 1,
      resolution: settled.find((resolution) => resolution.finding === index + 1),
    }));
}

function reviewsOf(task: Task): { step: Step; value: z.output<typeof review> }[] {
  return reviewers
    .flatMap((role) => artifactsOf(task, role))
    .sort((a, b) => (resultOf(a.step)?.at ?? 0) - (resultOf(b.step)?.at ?? 0));
}

/** Every review, also one that found nothing. */
export function reviewList(task: Task): string {
  return paragraphs(
    ...reviewsOf(task).map(({ step }) => {
      const findings = findingList(findingsOf(task).filter((each) => each.review === step.key));
      return `**${plain(step.title)}** (${step.role})${findings ? `\n\n${findings}` : ': no findings.'}`;
    }),
  );
}

export function seriousFindings(task: Task): string[] {
  return findingsOf(task)
    .filter(({ severity, resolution }) => severity === 'high' && resolution?.action === 'deferred')
    .map(
      (each) =>
        `A high finding was deferred, in \`${placeOf(each)}\`: ${each.problem} The reason given: ${each.resolution?.reason}`,
    );
}

export function openFindings(task: Task): Tracked[] {
  return findingsOf(task).filter(({ resolution }) => !resolution);
}

function findingList(findings: Tracked[]): string {
  return bullets(
    findings.map((each) => {
      const { action = 'open', reason = '' } = each.resolution ?? {};
      return `${findingLine(each)} · **${action}** ${withCodeSpans(reason)}`;
    }),
  );
}

function findingLine(each: Finding): string {
  return `**${each.severity}** ${code(placeOf(each))} ${withCodeSpans(each.problem)}`;
}

function placeOf({ file, line }: Finding): string {
  return line ? `${file}:${line}` : file;
}

const kinds = { typeCheck: 'Type check', lint: 'Lint', tests: 'Tests', build: 'Build' } as const;

const run = z
  .object({
    command: commandText.optional(),
    notConfigured: shortText.optional().describe('Why it was not run.'),
  })
  .refine(
    ({ command, notConfigured }) => command ?? notConfigured,
    'Give command, or notConfigured.',
  );
const validation = z.object({ typeCheck: run, lint: run, tests: run, build: run });
type Validation = z.output<typeof validation>;

function commandsIn(value: Validation): string[] {
  return Object.values(value).flatMap(({ command }) => command ?? []);
}

export const validator: Role<Validation> = {
  name: 'validator',
  duty: prompts.validate,
  writes: false,
  conversation: 'fresh',
  verifies: true,
  surveysChecks: true,
  after: [resolver.name],
  artifact: {
    schema: validation,
    checks: commandsIn,
    problems: (value, input) =>
      commandsIn(value).flatMap((command) => {
        const { evidence, step } = input;
        // A run of the engine's is as independent as the validator's own.
        const ownRun = evidence
          .runsOf(evidence.resolve(command))
          .some((each) => each.step === step.key || !each.conversation);
        return ownRun ? mustBeNoWorse(command, input) : `You have not run \`${command}\` yourself.`;
      }),
    render: (value) =>
      paragraphs(
        'The outcome of each of these commands, and whether it could run, is listed with the checks.',
        bullets(
          Object.entries(kinds).map(([kind, name]) => {
            const { command, notConfigured = '' } = value[kind as keyof Validation];
            return `${name}: ${command ? code(command) : `not run (${withCodeSpans(notConfigured)})`}`;
          }),
        ),
      ),
  },
};
