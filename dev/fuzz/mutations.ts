import fc from 'fast-check';

const marks = [
  ...'\n\r\t\0\\\'"`$(){}[]<>|&;#*!:-,=% ',
  '\r\n',
  '\uFEFF',
  '\u2028',
  '\x1b[',
  '😀',
  '---\n',
  '-1',
  '1e999',
  '__proto__',
  'constructor',
  'null',
];

/** Samples with a few parts cut, repeated, moved or put in, which gets deeper than random text does. */
export function mutationsOf(samples: string[]) {
  const insertion = fc.oneof(
    fc.constantFrom(...marks),
    fc.string({ unit: 'binary', maxLength: 4 }),
  );
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.oneof(fc.constant(0), fc.nat(3), fc.nat(200)),
    put: fc.oneof(
      insertion,
      fc.tuple(fc.constantFrom(...samples), fc.nat(), fc.nat(60)).map(partOf),
    ),
    times: fc.oneof(
      { arbitrary: fc.constant(1), weight: 20 },
      { arbitrary: fc.nat(300), weight: 1 },
    ),
  });
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 6 }))
    .map(([sample, edits]) =>
      edits.reduce((text, { at, cut, put, times }) => {
        const place = at % (text.length + 1);
        return text.slice(0, place) + put.repeat(times) + text.slice(place + cut);
      }, sample),
    );
}

function partOf([sample, at, length]: [string, number, number]) {
  const from = at % (sample.length + 1);
  return sample.slice(from, from + length);
}
