import assert from 'node:assert/strict';
import { once } from 'node:events';
import { Exit } from '../../src/cli/exit';
import type { Choice, Prompts } from '../../src/cli/prompts';

export const pressEnter = Symbol('takes what the prompt proposes');
export const pressEscape = Symbol('cancels the prompt');
export const leaveOpen = Symbol('waits until the command closes the prompt');

/** A choice is named by its value or its label. */
export type Answer = boolean | string | string[] | symbol;

interface Question {
  kind: keyof Prompts;
  message: string;
  choices?: Choice[];
  proposed?: Answer;
}

/** Answers a command's prompts from a list, and records them. */
export class ScriptedPrompts {
  readonly asked: Question[] = [];

  constructor(private readonly answers: Answer[] = []) {}

  until(signal?: AbortSignal): Prompts {
    const ask = (question: Question) => this.answer(question, signal) as Promise<never>;
    return {
      confirm: (message, proposed = false) => ask({ kind: 'confirm', message, proposed }),
      select: (message, choices) =>
        ask({ kind: 'select', message, choices, proposed: choices[0].value }),
      several: (message, choices, proposed) => ask({ kind: 'several', message, choices, proposed }),
      text: (message, proposed) => ask({ kind: 'text', message, proposed }),
    };
  }

  assertAllAnswered(output: string) {
    const asked = JSON.stringify(this.asked, undefined, 2);
    assert.equal(this.asked.length, this.answers.length, `${output}\nThe prompts were: ${asked}`);
  }

  private async answer(question: Question, signal?: AbortSignal) {
    const answer = this.answers[this.asked.push(question) - 1] ?? pressEscape;
    if (answer === pressEnter) return question.proposed;
    if (answer === leaveOpen) await once(signal!, 'abort');
    if (typeof answer === 'symbol') throw new Exit('interrupted', 'Cancelled.');
    const { choices } = question;
    if (!choices) return answer;
    const valueOf = (name: unknown) =>
      choices.find(({ value, label }) => value === name || label === name)?.value ??
      assert.fail(`${String(name)} is not among ${JSON.stringify(choices)}`);
    return Array.isArray(answer) ? answer.map(valueOf) : valueOf(answer);
  }
}
