import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const impure = (what, ...selectors) =>
  selectors.map((selector) => ({
    selector,
    message: `Rules and state are pure, so they use no ${what}.`,
  }));

const useRenaming = 'Use adapters/renaming.ts, which waits for a file that Windows holds.';

export default defineConfig(
  { ignores: ['dist', '.tools'] },
  js.configs.recommended,
  ts.configs.recommendedTypeChecked,
  {
    languageOptions: {
      parserOptions: { project: 'tsconfig.lint.json', tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      '@typescript-eslint/no-floating-promises': [
        'error',
        {
          checkThenables: true,
          allowForKnownSafeCalls: [{ from: 'package', package: 'node:test', name: 'test' }],
        },
      ],
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: ['src/**'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': [
        'error', // A page's side of its calls is inferred from the function that defines them.
        {
          allowExpressions: true,
          allowedNames: [
            'answerCalls',
            'attachingCalls',
            'awayCalls',
            'commitCalls',
            'defaultsCalls',
            'documentCalls',
            'formCalls',
            'markdownCalls',
            'messagingCalls',
            'overviewCalls',
            'pullCalls',
            'transcriptCalls',
            'usageCalls',
          ],
        },
      ],
    },
  },
  {
    files: ['src/engine/*/{rules,state}/**', 'src/engine/{evidence,playbooks}/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...impure(
          'clock. Take the time as an argument, or from `tx.now`',
          'MemberExpression[object.name=/^(Date|DateTime|performance)$/][property.name="now"]',
          ':matches(NewExpression, CallExpression)[callee.name="Date"][arguments.length=0]',
          'CallExpression[callee.object.name="DateTime"][arguments.length=0]',
          'ImportSpecifier[imported.name=/^(Clock|sleep)$/]',
        ),
        ...impure(
          'randomness. Take ids from `tx.newId`',
          'MemberExpression[object.name="Math"][property.name="random"]',
          'ImportSpecifier[imported.name=/^(random|sample|sampleSize|shuffle|uniqueId)$/]',
        ),
        ...impure(
          'asynchronous code. Emit an event, and let an effect do the work',
          ':function[async=true]',
          'Identifier[name="Promise"]',
          'ImportExpression',
        ),
      ],
      'no-restricted-globals': [
        'error',
        ...['setTimeout', 'setInterval', 'setImmediate', 'queueMicrotask'],
        ...['crypto', 'fetch', 'process', 'console'],
      ],
    },
  },
  {
    files: ['src/**'],
    ignores: ['src/engine/adapters/renaming.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        { property: 'renameSync', message: useRenaming },
        // `fs.promises.rename` has no plain object to name, so the other owners of a `rename` are listed.
        { property: 'rename', allowObjects: ['library'], message: useRenaming },
      ],
      'no-restricted-imports': [
        'error',
        { name: 'write-file-atomic', message: useRenaming },
        ...['fs', 'fs/promises', 'node:fs', 'node:fs/promises'].map((name) => ({
          name,
          importNames: ['rename', 'renameSync'],
          message: useRenaming,
        })),
      ],
    },
  },
  {
    files: ['src/cli/**'],
    ignores: ['src/cli/main.ts'],
    rules: { 'no-restricted-globals': ['error', 'process', 'console', '__dirname'] },
  },
  {
    ignores: ['src/**'],
    languageOptions: { globals: { console: 'readonly', process: 'readonly' } },
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      '@typescript-eslint/no-unsafe-argument': 'off',
      '@typescript-eslint/no-unsafe-assignment': 'off',
      '@typescript-eslint/no-unsafe-call': 'off',
      '@typescript-eslint/no-unsafe-member-access': 'off',
      '@typescript-eslint/no-unsafe-return': 'off',
    },
  },
  {
    files: ['**/*.cjs'],
    languageOptions: { sourceType: 'commonjs' },
    rules: { '@typescript-eslint/no-require-imports': 'off' },
  },
);
