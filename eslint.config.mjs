import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

const boundaries = {
  extension: {
    regex: String.raw`^(\.\.?/)+extension(\.js)?$`,
    message: 'Nothing imports the entry point.',
  },
  editor: {
    regex: String.raw`^(\.\./)+(commands|providers|webviews)(/|$)`,
    message: 'The engine does not know the layers above it.',
  },
  vscode: { regex: '^vscode$', message: 'The engine does not know the editor.' },
  toolkit: {
    regex: '^@vscode/webview-ui-toolkit(/|$)',
    message: 'The toolkit is archived upstream, so only pages/controls.tsx imports it.',
  },
  opencode: {
    regex: '^(@opencode-ai/sdk|@opencode/client)(/|$)',
    message: "OpenCode's clients stay behind the Runtime port, in src/engine/adapters/opencode.",
  },
};

/** A later entry replaces an earlier one for the files that both match. */
function forbid(files, ...patterns) {
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

const { extension, editor, vscode, toolkit, opencode } = boundaries;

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
            'defaultsCalls',
            'documentCalls',
            'formCalls',
            'overviewCalls',
          ],
        },
      ],
    },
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
  forbid('src/**', extension, toolkit, opencode),
  forbid('src/webviews/pages/controls.tsx', extension, opencode),
  forbid('src/engine/**', extension, editor, vscode, toolkit, opencode),
  forbid('src/engine/adapters/opencode/**', extension, editor, vscode, toolkit),
);
