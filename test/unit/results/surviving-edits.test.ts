import assert from 'node:assert/strict';
import { editsSurvive } from '../../../src/engine/results/rules/surviving-edits';

describe("Somebody's edit, after a later one on the same lines", () => {
  const cases = [
    ['survives a mended line', 'a\n', 'a\nvar x = 1;\n', 'a\nconst x = 1;\n', true],
    ['survives an extended line', 'f(p)\n', 'f(round(p))\n', 'f(round(p) * n)\n', true],
    ['survives if it only changed spaces', 'a b\n', 'a  b\n', 'c\n', true],
    ['survives if what it removed stays away', 'a b c\n', 'a c\n', 'a c d\n', true],
    ['is lost when its word is replaced', 'Returns a\n', 'Gives a\n', 'Returns one\n', false],
    ['is lost when its sign is taken out', 'if (x)\n', 'if (!x)\n', 'if (x && y)\n', false],
    ['is lost when what it removed is back', 'a b c\n', 'a c\n', 'a b c d\n', false],
    [
      'is lost to a line that shares only signs',
      '',
      'if (!user) throw new E();\n',
      'log(x);\n',
      false,
    ],
    ['is lost with one of its two parts', 'a\n-\nb\n', 'x\n-\ny\n', 'x z\n-\nb\n', false],
    [
      'survives the loss of its word elsewhere',
      'f(x)\n-\n!y\n',
      'f(!x)\n-\n!y\n',
      'f(!x, z)\n-\ny\n',
      true,
    ],
    [
      'is lost although its word is added elsewhere',
      'i < n\n-\n',
      'i <= n\n-\n',
      'i < m\n-\nx = 1\n',
      false,
    ],
    ['is lost when the old order is back', 'f(a, b)\n', 'f(b, a)\n', 'f(a, b)\ng()\n', false],
  ] as const;
  for (const [name, before, after, now, expected] of cases)
    it(name, () => assert.equal(editsSurvive(before, after, now), expected));
});
