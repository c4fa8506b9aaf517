// The values that command lines give to variables. Any of them may be a password.

import { escapeRegExp } from 'lodash-es';

const word = String.raw`(?:"(?:\\.|[^"\\])*"|'[^']*'|\$\([^)]*\)|\\.|[^\s;&|'"\x60\\])+`;
const name = String.raw`[A-Za-z_]\w*`;
const soundsSecret = /pass|pwd|key|token|secret|auth|cred|dsn/i;

const assignments = [
  // set "NAME=a b", and docker run -e 'NAME=a b'
  new RegExp(
    String.raw`(?<=(?<![\w-])(?:set|env|export|-e|--env) +(?<quote>["']))(?<name>${name})=(?<value>.+?)(?=\k<quote>)`,
    'g',
  ),
  new RegExp(String.raw`\$(?:env:)?(?<name>${name}) *= *(?<value>${word})`, 'gi'),
  new RegExp(String.raw`(?<![\w?/.$:-])(?<name>${name})\+?=(?!=)(?<value>${word})`, 'g'),
  new RegExp(
    String.raw`(?<!\S)--?(?<name>[\w.-]*(?:${soundsSecret.source})[\w.-]*)=(?<value>${word})`,
    'gi',
  ),
];

interface Assignment {
  name: string;
  value: string;
}

/**
 * Returns a function that takes the values that `commands` assign out of any text. `prose` may quote
 * other commands, whose variables are known by their capitals.
 */
export function valueHider(commands: string[], prose = ''): (text: string) => string {
  const found = [
    ...[...new Set(commands)].flatMap(assignmentsIn),
    ...assignmentsIn(prose).filter(({ name }) => /^[A-Z][A-Z\d_]+$/.test(name)),
  ];
  if (found.length === 0) return (text) => text;
  const anyOf = (texts: string[]): string =>
    [...new Set(texts)]
      .sort((a, b) => b.length - a.length)
      .map(escapeRegExp)
      .join('|');
  const [names, values] = [found.map(({ name }) => name), found.map(({ value }) => value)];
  const assigned = new RegExp(
    String.raw`(?<!\w)((?:${anyOf(names)})(?:\+?=| = ))(?:(?:${anyOf(values)})(?!\w)|${word})`,
    'g',
  );
  const secrets = found
    .map(({ name, value }) => ({ name, value: value.replace(/^(["'])(.*)\1$/s, '$2') }))
    .filter(mayBeSecret)
    .map(({ value }) => value);
  const alone = secrets.length > 0 && new RegExp(anyOf(secrets), 'g');
  return (text) => {
    const hidden = text.replace(assigned, '$1…');
    return alone ? hidden.replace(alone, '[hidden]') : hidden;
  };
}

function assignmentsIn(text: string): Assignment[] {
  return assignments.flatMap((pattern) =>
    [...text.matchAll(pattern)].map(({ groups: { name = '', value = '' } = {} }) => ({
      name,
      value,
    })),
  );
}

/** A value such as "1" or "production" is an ordinary word where it stands without its name. */
function mayBeSecret({ name, value }: Assignment): boolean {
  const looksRandom = /^(?=.*\d)(?=.*\p{L})[^\s/\\]{8,}$/u.test(value);
  return (
    looksRandom || (soundsSecret.test(name) && value.length >= 4 && !/^(true|false)$/i.test(value))
  );
}
