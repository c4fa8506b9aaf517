import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ToolUse {
  tool: string;
  args?: Record<string, unknown>;
}

/** What the model does with one request: say something, call tools, or fail as a provider would. */
export type Move =
  | string
  | ToolUse
  | ToolUse[]
  | { status: number; message: string; code?: string; headers?: Record<string, string> }
  | BrokenStream;

/** A reply that never ends properly. `after` is the part that does arrive. */
export interface BrokenStream {
  stream: 'silent' | 'keep-alives' | 'reset';
  after?: string | ToolUse | ToolUse[];
}

export interface ModelRequest {
  model: string;
  effort?: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The text of each user message, oldest first. */
  prompts: string[];
  /** The results of all tool calls so far. */
  results: string[];
  /** How many replies the model has given in this conversation, and since the last user message. */
  replies: number;
  repliesThisTurn: number;
  role: 'coordinator' | 'worker' | 'other';
  /** The key of the step that a worker was last assigned. */
  step?: string;
  /** The whole request, as JSON. */
  body: string;
}

export type Script = (request: ModelRequest) => Move | Promise<Move>;

export interface ScriptedModel {
  url: string;
  script: Script;
  requests: ModelRequest[];
  /** What it says that it has read from a cache, in each request but a conversation's first. */
  cachedTokens: number;
  close(): Promise<void>;
}

/** As much of a chat completion request as is read. */
interface Body {
  model: string;
  reasoning_effort?: string;
  tools?: { function: { name: string } }[];
  messages: Message[];
}

interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
}

/** A local OpenAI-compatible server that follows a script. It has no intelligence. */
export async function startScriptedModel(
  script: Script,
  { latencyMs = 0 } = {},
): Promise<ScriptedModel> {
  const model: ScriptedModel = {
    url: '',
    script,
    requests: [],
    cachedTokens: 0,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
  let calls = 0;
  const newCallId = (): string => `call_${++calls}`;
  const server = http.createServer((incoming, response) => {
    const respond = async (): Promise<void> => {
      const request = readRequest((await json(incoming)) as Body);
      model.requests.push(request);
      const [move] = await Promise.all([model.script(request), sleep(latencyMs)]);
      if (typeof move === 'object' && 'status' in move) {
        response.writeHead(move.status, { 'Content-Type': 'application/json', ...move.headers });
        response.end(JSON.stringify({ error: { message: move.message, code: move.code } }));
        return;
      }
      response.writeHead(200, { 'Content-Type': 'text/event-stream' });
      const isBroken = typeof move === 'object' && 'stream' in move;
      const chunks = chunksOf(isBroken ? (move.after ?? []) : move, request, {
        newCallId,
        cachedTokens: model.cachedTokens,
      });
      for (const chunk of isBroken ? chunks.slice(0, -1) : chunks) {
        response.write(
          `data: ${JSON.stringify({ id: 'scripted', model: request.model, ...chunk })}\n\n`,
        );
      }
      if (isBroken) breakOff(response, move);
      else response.end('data: [DONE]\n\n');
    };
    respond().catch((error: unknown) => {
      response
        .writeHead(400)
        .end(JSON.stringify({ error: { message: `The script failed: ${String(error)}` } }));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return model;
}

function breakOff(response: http.ServerResponse, { stream }: BrokenStream): void {
  response.flushHeaders();
  if (stream === 'silent') return;
  const timer = setInterval(
    () => (stream === 'reset' ? response.destroy() : response.write(': keep-alive\n\n')),
    1000,
  );
  response.once('close', () => clearInterval(timer));
}

function readRequest(body: Body): ModelRequest {
  const { messages } = body;
  const joinContent = ({ content }: Message): string =>
    Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
  const from = (role: string, list = messages): Message[] =>
    list.filter((message) => message.role === role);
  const tools = (body.tools ?? []).map((tool) => tool.function.name);
  const prompts = from('user').map(joinContent);
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user'));
  return {
    model: body.model,
    effort: body.reasoning_effort,
    tools,
    prompts,
    results: from('tool').map(joinContent),
    replies: from('assistant').length,
    repliesThisTurn: from('assistant', turn).length,
    role: tools.includes('taskwright_plan')
      ? 'coordinator'
      : tools.includes('taskwright_report')
        ? 'worker'
        : 'other',
    step: prompts.map((prompt) => /Your step is "([^"]+)"/.exec(prompt)?.[1]).findLast(Boolean),
    body: JSON.stringify(body),
  };
}

function chunksOf(
  move: string | ToolUse | ToolUse[],
  request: ModelRequest,
  { newCallId, cachedTokens }: { newCallId: () => string; cachedTokens: number },
): object[] {
  const deltas =
    typeof move === 'string'
      ? move.split(/(?<= )/).map((content) => ({ content }))
      : [move].flat().map((use, index) => {
          const { tool, args } = inDialect(use, request.tools);
          const call = { name: tool, arguments: JSON.stringify(args) };
          return { tool_calls: [{ index, id: newCallId(), type: 'function', function: call }] };
        });
  const usage = {
    prompt_tokens: Math.ceil(request.body.length / 4),
    prompt_tokens_details: { cached_tokens: request.replies > 0 ? cachedTokens : 0 },
    completion_tokens: 50,
  };
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] })),
    {
      choices: [
        { index: 0, delta: {}, finish_reason: typeof move === 'string' ? 'stop' : 'tool_calls' },
      ],
      usage,
    },
  ];
}

/** Scripts use OpenCode 1's tools. Like a real model, this one adapts to those that it is offered. */
function inDialect({ tool, args }: ToolUse, offered: string[]): ToolUse {
  if (offered.includes('bash') || offered.includes('task')) return { tool, args };
  const { filePath, subagent_type, description, ...rest } = args ?? {};
  if (tool === 'bash') return { tool: 'shell', args: rest };
  if (tool === 'task')
    return { tool: 'subagent', args: { ...rest, description, agent: subagent_type } };
  return { tool, args: filePath ? { ...rest, path: filePath } : args };
}
