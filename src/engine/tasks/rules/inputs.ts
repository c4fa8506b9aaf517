import * as z from 'zod';
import { refuseField } from '../../base/errors';
import { limits } from '../../base/limits';
import { listed, shorten } from '../../base/prose';
import { longText, parseFields } from '../../base/schemas';
import { suggestion } from '../../base/spelling';
import { fieldsWithInputs, filledIn, inputsIn, inputsOf } from '../../model/inputs';

const text = z.string().optional().catch(undefined);
const commands = z.array(z.string()).catch([]);

/** This schema is lenient, because the draft's own schema reports mistakes in these fields. */
const schema = z.object({
  inputs: z.record(z.string(), longText('An input')).optional(),
  ...{ goal: text, title: text, notes: text, startFrom: text },
  checks: commands,
  requiredChecks: commands,
});

/** Fills in a draft that has `inputs`. In a draft without them, braces are plain text. */
export function withInputs(draft: unknown): unknown {
  const { inputs, checks, requiredChecks, ...template } = parseFields(schema, draft);
  if (!inputs) return draft;
  const values = new Map(
    Object.entries(inputs).map(([name, value]) => [name.trim().toLowerCase(), value.trim()]),
  );
  const wanted = inputsOf(template);
  const unknown = [...values.keys()].find((name) => !wanted.includes(name));
  if (unknown !== undefined)
    refuseField(
      'inputs',
      `There is no input "${shorten(unknown, 40)}". ${suggestion(unknown, wanted)}`,
      'unknown-input',
    );
  const missing = wanted.filter((name) => !values.get(name));
  if (missing.length > 0)
    refuseField(
      'inputs',
      `Give a value for ${listed(missing.map((name) => `"${name}"`))}.`,
      'missing-input',
    );
  const inCommand = inputsIn([...checks, ...requiredChecks].join('\n')).find((name) =>
    wanted.includes(name),
  );
  if (inCommand)
    refuseField(
      'inputs',
      `A check has {{${inCommand}}}, and an input is never put into a command. Change that check.`,
      'input-in-command',
    );

  const filled = { ...template };
  for (const field of fieldsWithInputs) filled[field] &&= filledIn(filled[field], values);
  if (filled.title && filled.title !== template.title)
    filled.title = shorten(filled.title, limits.titleLength);
  return { ...(draft as object), ...filled };
}
