// The fields that a repository's playbook has a model hand in.

import { lowerCase, upperFirst } from 'lodash-es';
import * as z from 'zod';
import { paragraphs, sentences } from '../../base/prose';
import { commandText, filledText, shortText } from '../../base/schemas';
import type { FieldDefinition, Gates } from '../../model/playbook-definition';
import { code, labelled, withCodeSpans } from '../../reports/markdown';

export type Fields = Record<string, string | string[] | undefined>;

export function schemaOf(fields: FieldDefinition[]): z.ZodType<Fields> {
  const entries = fields.map((field) => {
    const { name, type, description, optional } = field;
    const text = sentences(description, type === 'command' && 'Exactly as you ran it.');
    const described = text ? valueOf(field).describe(text) : valueOf(field);
    return [name, optional ? described.optional() : described] as const;
  });
  return z.object(Object.fromEntries(entries));
}

function valueOf({ name, type, oneOf }: FieldDefinition): z.ZodType<string | string[]> {
  if (oneOf) return z.enum(oneOf);
  return { text: filledText(name), list: z.array(shortText).max(100), command: commandText }[type];
}

/** It says of a command only what a gate has made sure of. */
export function renderFields(fields: FieldDefinition[], values: Fields, gates?: Gates): string {
  return paragraphs(
    ...fields.map(({ name, type }) => {
      const [label, value] = [upperFirst(lowerCase(name)), values[name]];
      if (Array.isArray(value))
        return labelled(label, value.map(withCodeSpans)) || `**${label}:** none`;
      if (value === undefined) return false;
      if (type !== 'command') return `**${label}:** ${withCodeSpans(value)}`;
      const seen = [
        gates?.seenToFail.includes(name) && 'fail',
        gates?.seenToPass.includes(name) && 'pass',
      ]
        .filter(Boolean)
        .join(' and then ');
      return `**${label}:** ${code(value)}${seen && `, which Taskwright saw ${seen}.`}`;
    }),
  );
}
