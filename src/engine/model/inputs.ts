// A brief's inputs, such as {{package}}.

/** `${{ … }}` belongs to other tools, and a backslash keeps the braces as text. */
const placeholder = /(?<!\$)(\\?)\{\{\s*(\p{L}[\p{L}\p{N}_-]{0,39})\s*\}\}/gu;

/** The only fields that inputs reach. None of them is a command. */
export const fieldsWithInputs = ['goal', 'title', 'notes', 'startFrom'] as const;

export type Template = Partial<Record<(typeof fieldsWithInputs)[number], string>>;

/** In lower case, since a name's case does not count. */
export function inputsIn(text: string): string[] {
  const names = [...text.matchAll(placeholder)].flatMap(([, escape, name = '']) =>
    escape ? [] : name.toLowerCase(),
  );
  return [...new Set(names)];
}

export function inputsOf(template: Template): string[] {
  return inputsIn(fieldsWithInputs.map((field) => template[field] ?? '').join('\n.\n'));
}

/** In one pass, so that a value stays text whatever it holds. */
export function filledIn(text: string, values: ReadonlyMap<string, string>): string {
  return text.replace(placeholder, (whole, escape: string, name: string) =>
    escape ? whole.slice(1) : (values.get(name.toLowerCase()) ?? whole),
  );
}

export interface BriefInput {
  name: string;
  description?: string;
  default?: string;
}

/** Those that a text has, with what its brief says of each. */
export function describedInputs(
  template: Template,
  declared: Record<string, Omit<BriefInput, 'name'>> = {},
): BriefInput[] {
  const entries = Object.entries(declared);
  return inputsOf(template).map((name) => ({
    name,
    ...entries.find(([key]) => key.toLowerCase() === name)?.[1],
  }));
}
