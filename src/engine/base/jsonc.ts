import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import type * as z from 'zod';
import { Refusal } from './errors';
import { lineAt } from './prose';

/** Reads JSON that people edit, with comments and trailing commas. A refusal names the line. */
export function readJsonc<T>(text: string, schema: z.ZodType<T>, fileName: string): T {
  const refuse = (offset: number, cause: string): never => {
    const line = lineAt(text, offset);
    throw new Refusal('invalid', `${fileName}, line ${line}: ${cause.replace(/\.?$/, '.')}`);
  };
  const { tree, error } = parseJsonc(text);
  if (error) refuse(error.offset, error.message);
  const parsed = schema.safeParse(tree && getNodeValue(tree));
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const unknownKey = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const path = [...(issue?.path ?? []), ...unknownKey] as JSONPath;
  const nearest = path
    .map((_, index) => tree && findNodeAtLocation(tree, path.slice(0, index + 1)))
    .findLast(Boolean);
  const field = unknownKey.length ? undefined : path.findLast((part) => typeof part === 'string');
  return refuse(nearest?.offset ?? 0, `${field ? `${field}: ` : ''}${issue?.message ?? ''}`);
}

/** `error` is the first, since those after it mostly follow from it. */
export function parseJsonc(text: string): {
  tree?: Node;
  error?: { offset: number; message: string };
} {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return { tree };
  const words = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  const advice = /['‘“]/.test(text[first.offset] ?? '') ? ' Use plain double quotes.' : '';
  return { tree, error: { offset: first.offset, message: `${words.toLowerCase()}.${advice}` } };
}

/** Sets one value, or removes it, and leaves the rest of the text as it is. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  const tree = parseTree(text);
  const node = tree && findNodeAtLocation(tree, path);
  if (value === undefined) return node?.parent ? withoutProperty(text, node.parent) : text;
  if (node) return splice(text, node.offset, node.offset + node.length, JSON.stringify(value));
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = {
    insertSpaces: !indent.includes('\t'),
    tabSize: indent.length,
    keepLines: true,
  };
  // In last place it would come between a value and the comment on that line.
  const options = { formattingOptions, getInsertionIndex: () => 0 };
  return applyEdits(text, modify(text, path, value, options));
}

/** The library's own removal takes the comments around a property with it. */
function withoutProperty(text: string, property: Node): string {
  const commaAfter = ({ offset, length }: Node): number | undefined => {
    const scanner = createScanner(text, true);
    scanner.setPosition(offset + length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  };
  const { offset, length, parent } = property;
  const previous = parent?.children?.[parent.children.indexOf(property) - 1];
  const comma = commaAfter(property) ?? (previous && commaAfter(previous));
  const uncoupled = comma === undefined ? text : splice(text, comma, comma + 1);
  const start = comma !== undefined && comma < offset ? offset - 1 : offset;
  const [before, after] = [uncoupled.slice(0, start), uncoupled.slice(start + length)];
  const ownLine = /^[ \t]*\r?\n/.test(after);
  return (ownLine ? before.replace(/(\r?\n)?[ \t]*$/, '') : before) + after;
}

function splice(text: string, from: number, to: number, inserted = ''): string {
  return text.slice(0, from) + inserted + text.slice(to);
}
