// Permissions, questions and decisions: in words, from typed arguments, and at a prompt.

import { refuseField } from '../engine/api/errors';
import type { OnTask } from '../engine/api/project';
import { alwaysLabel, alwaysMeans, oneLine, paragraphs, shorten } from '../engine/api/text';
import type { Ask, Question, TaskView } from '../engine/api/views';
import type { Context } from './context';
import { Exit } from './exit';
import { renderMarkdown } from './markdown';
import type { Choice, Prompts } from './prompts';
import { safe, spelledOut } from './safe-text';
import type { Terminal } from './terminal';

type ClosedAsk = Exclude<Ask, { kind: 'question' }>;

/** Links to a command's output, which only a page in the editor can open. */
const outputLinks = / · \[[a-z ]+\]\(#output-\d+\)/g;

const permissionWords: Record<string, string> = {
  allow: 'once',
  yes: 'once',
  deny: 'reject',
  no: 'reject',
};

export function openAsks({ inbox }: TaskView): Ask[] {
  return inbox.filter(({ status }) => status === 'open');
}

function choicesOf(ask: ClosedAsk): Choice[] {
  if (ask.kind === 'decision')
    return ask.options.map(({ id, label, description }) => choice(id, label, description));
  return [
    choice('once', 'Allow once'),
    choice('always', alwaysLabel(ask.request), spelledOut(alwaysMeans(ask.request))),
    choice('reject', 'Reject'),
  ];
}

function choicesIn({ options }: Question): Choice[] {
  return options.map(({ label, description }) => choice(label, label, description));
}

function choice(value: string, label: string, hint?: string): Choice {
  return { value, label: oneLine(safe(label)), hint: hint && oneLine(safe(hint)) };
}

/** Who asks what, and why. */
function introduce({ colors, stderr }: Terminal, ask: Ask): string {
  const asker = safe(ask.asker);
  const rendered = (markdown: string): string =>
    renderMarkdown(markdown.replace(outputLinks, ''), colors, stderr.columns);
  const warning = ask.warning && rendered(ask.warning);
  if (ask.kind === 'question') return paragraphs(colors.bold(`A question from ${asker}`), warning);
  if (ask.kind === 'decision')
    return paragraphs(colors.bold(`Needs your decision: ${safe(ask.headline)}`), rendered(ask.why));
  const { action, targets, detail } = ask.request;
  return paragraphs(
    colors.bold(`A permission for ${asker}: ${spelledOut(action)}`),
    spelledOut(targets.join('\n')).replace(/^/gm, '    '),
    detail && spelledOut(detail),
    warning,
  );
}

export function askJson(ask: Ask): object {
  const { id, kind, asker, headline } = ask;
  const optionOf = ({ value, label, hint }: Choice): object => ({
    id: value,
    label,
    description: hint,
  });
  if (ask.kind === 'question')
    return { id, kind, asker, question: headline, questions: ask.questions };
  const why = ask.kind === 'decision' ? ask.why : undefined;
  const options = choicesOf(ask).map(optionOf);
  return { id, kind, asker, question: spelledOut(headline), why, options };
}

/** The whole of a question, with the command that answers it. */
export function howToAnswer(context: Context, task: TaskView, ask: Ask): string {
  const list = (choices: Choice[]): string =>
    choices
      .map(({ value, label, hint }, index) => {
        const word = ask.kind === 'permission' ? value.padEnd(6) : String(index + 1);
        return `  ${word}  ${label}${hint ? context.terminal.colors.dim(` (${hint})`) : ''}`;
      })
      .join('\n');
  const [choices, words] =
    ask.kind === 'question'
      ? [
          ask.questions.map((each) => `${safe(each.text)}\n${list(choicesIn(each))}`),
          ask.questions.map(
            ({ multiple, freeText }) =>
              `<${multiple ? 'numbers' : 'number'}${freeText ? ' or text' : ''}>`,
          ),
        ]
      : [[list(choicesOf(ask))], [ask.kind === 'permission' ? '<once|always|reject>' : '<number>']];
  const which = openAsks(task).length > 1 ? ` --ask ${ask.id}` : '';
  const note = ask.kind === 'decision' ? ' [--note "<your own words>"]' : '';
  const command = context.hint(`answer ${task.id}${which} ${words.join(' ')}${note}`);
  const correction = context.hint(`answer ${task.id}${which} --check "<command>"`);
  const ways = [
    task.can.includes('resume') &&
      `The task is on hold. Resume it first with: ${context.hint(`resume ${task.id}`)}`,
    `Answer in the editor, or with: ${command}`,
    correctableIn(ask).length === 1 && `If the check itself is wrong: ${correction}`,
  ];
  return paragraphs(introduce(context.terminal, ask), ...choices, ways.filter(Boolean).join('\n'));
}

function correctableIn(ask: Ask): Extract<Ask, { kind: 'decision' }>['correctable'] {
  return ask.kind === 'decision' ? ask.correctable : [];
}

/** Puts another command in the place of the one check that a decision is about. */
export function typedCorrection(task: string, ask: Ask, to: string): OnTask {
  const [from, ...more] = correctableIn(ask);
  if (from && more.length === 0) return { kind: 'correct-check', task, from, to };
  const why = from
    ? 'several checks. Answer at a terminal, or in the editor'
    : 'something other than a check that you set';
  throw new Exit('wrongCall', `Nothing was changed, because the question is about ${why}.`);
}

/** Finds a choice by its number, its id, its label, or the start of only one label. */
function find(choices: Choice[], typed: string): Choice | undefined {
  const word = typed.trim().toLowerCase();
  const labelled = choices.find(({ label }) => label.toLowerCase() === word);
  const numbered = /^\d+$/.test(word) ? choices[Number(word) - 1] : undefined;
  if (labelled && numbered && labelled !== numbered)
    throw new Exit(
      'wrongCall',
      `"${typed}" is the label of one option and the number of another. Nothing was sent. Write #${choices.indexOf(labelled) + 1} for "${labelled.label}", or #${word} for "${numbered.label}".`,
    );
  const begun = choices.filter(({ label }) => word && label.toLowerCase().startsWith(word));
  return (
    labelled ??
    numbered ??
    choices[Number(/^#(\d+)$/.exec(word)?.[1]) - 1] ??
    choices.find(({ value }) => value === word) ??
    (begun.length === 1 && !/^\d+$/.test(word) ? begun[0] : undefined)
  );
}

function refuseChoice(choices: Choice[], typed: string): never {
  const offered = choices.map(({ label }, index) => `${index + 1} (${label})`).join(', ');
  throw new Exit(
    'wrongCall',
    `"${typed}" is not one of the options, so nothing was sent. The options are: ${offered}.`,
  );
}

function chosen(task: string, ask: ClosedAsk, value: string): OnTask {
  if (ask.kind === 'decision') return { kind: 'decide', task, ask: ask.id, option: value };
  const answer = { kind: 'permission', choice: value as 'once' | 'always' | 'reject' } as const;
  return { kind: 'answer', task, ask: ask.id, answer };
}

export function typedAnswer(task: string, ask: Ask, words: string[]): OnTask {
  if (ask.kind !== 'question') {
    const typed = words.join(' ');
    const meant = (ask.kind === 'permission' && permissionWords[typed.toLowerCase()]) || typed;
    return chosen(
      task,
      ask,
      (find(choicesOf(ask), meant) ?? refuseChoice(choicesOf(ask), typed)).value,
    );
  }
  const { questions } = ask;
  const answers = questions.length === 1 ? [words.join(' ')] : words;
  if (answers.length !== questions.length)
    throw new Exit(
      'wrongCall',
      `This request has ${questions.length} questions. Give one argument for each, in quotes if it has spaces.`,
    );
  const choices = questions.map((question, index) => {
    const [offered, typed = ''] = [choicesIn(question), answers[index]];
    const parts = question.multiple && !find(offered, typed) ? typed.split(',') : [typed];
    const found = parts.flatMap((part) => find(offered, part)?.value ?? []);
    if (found.length === parts.length) return found;
    return question.freeText ? [typed] : refuseChoice(offered, typed);
  });
  return { kind: 'answer', task, ask: ask.id, answer: { kind: 'question', choices } };
}

export async function promptedAnswer(
  context: Context,
  task: string,
  ask: Ask,
  prompts = context.prompts,
): Promise<OnTask> {
  context.terminal.say(`\n${introduce(context.terminal, ask)}`);
  if (ask.kind === 'question') {
    const choices: string[][] = [];
    for (const question of ask.questions) choices.push(await promptFor(question, prompts));
    return { kind: 'answer', task, ask: ask.id, answer: { kind: 'question', choices } };
  }
  const correctable = correctableIn(ask);
  const corrections = correctable.map(({ command }, index) =>
    choice(`correct ${index}`, `Correct the check: ${shorten(command, 50)}`),
  );
  const message = ask.kind === 'permission' ? 'Allow it?' : 'What do you choose?';
  const isMeant = async (id: string): Promise<boolean> =>
    !['stop', 'accept'].includes(id) || prompts.confirm('That ends the task. Are you sure?');
  let value: string;
  do value = await prompts.select(message, [...choicesOf(ask), ...corrections]);
  while (!(await isMeant(value)));
  const from = correctable[corrections.findIndex((each) => each.value === value)];
  const note = await missingWords(context, ask, value, prompts);
  if (note) return { kind: 'decide', task, ask: ask.id, option: value, note };
  if (!from) return chosen(task, ask, value);
  const typed = from.folder ? `cd ${from.folder} && ${from.command}` : from.command;
  return { kind: 'correct-check', task, from, to: await prompts.text('The command', safe(typed)) };
}

/** Asks for the user's own words, if the option means nothing without them. */
export async function missingWords(
  context: Context,
  ask: Ask,
  option: string,
  prompts?: Prompts,
): Promise<string | undefined> {
  const chosen = ask.kind === 'decision' && ask.options.find(({ id }) => id === option);
  if (!chosen || !chosen.needsWords) return undefined;
  const note = `Nothing was sent. "${chosen.label}" needs your own words: add --note "<what you want>".`;
  if (!context.terminal.canAsk) refuseField('note', note);
  return (prompts ?? context.prompts).text('What do you want instead?');
}

async function promptFor(question: Question, prompts: Prompts): Promise<string[]> {
  const message = safe(question.text);
  if (question.options.length === 0) return [await prompts.text(message)];
  const other = choice('\0', 'Something else');
  const offered = [...choicesIn(question), ...(question.freeText ? [other] : [])];
  const values = question.multiple
    ? await prompts.several(message, offered)
    : [await prompts.select(message, offered)];
  const own = values.includes(other.value) ? [await prompts.text('Your answer')] : [];
  return [...values.filter((value) => value !== other.value), ...own];
}
