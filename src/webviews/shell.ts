import fs from 'node:fs';
import path from 'node:path';
import { nanoid } from 'nanoid';

/** Read when the first page opens, and the same for all. */
let bundle: { styles: string; script: string } | undefined;

/**
 * A page's HTML, with its script, styles and font inside. In a browser, VS Code 1.100 shows
 * no page at all for 30 seconds after one was hidden while it was fetching a file.
 */
export function shell(dist: string, name: string): string {
  const nonce = nanoid();
  const { styles, script } = (bundle ??= {
    styles: dataUrl(dist, 'pages.css', 'text/css'),
    script: dataUrl(dist, 'pages.js', 'text/javascript'),
  });
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; font-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta property="csp-nonce" content="${nonce}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Taskwright</title>
    <link rel="stylesheet" nonce="${nonce}" href="${styles}">
  </head>
  <body>
    <main data-page="${name}"><p class="hint loading">Loading…</p></main>
    <script nonce="${nonce}" src="${script}"></script>
  </body>
</html>`;
}

function dataUrl(dist: string, file: string, type: string): string {
  return `data:${type};charset=utf-8;base64,${fs.readFileSync(path.join(dist, file), 'base64')}`;
}
