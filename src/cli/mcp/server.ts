// The entry point of the bundle that `taskwright mcp` loads. What a caller may do is enforced by the runner.

import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { finished } from 'node:stream/promises';
import { version } from '../../../package.json';
import { failureOf } from '../../engine/api/errors';
import type { Context } from '../context';
import { remedyFor } from '../remedies';
import { instructions, tools } from './descriptions';
import { type Call, createTask, getReport, getTask, listTasks, waitForTask } from './tools';

/** Resolves when the client has gone. Its tasks go on. */
export async function serve(context: Context): Promise<void> {
  const { stdin, stdout, warn } = context.terminal;
  const served = serveStdio(() => newServer(context), {
    transport: new StdioServerTransport(stdin, stdout),
    onerror: ({ message }) => warn(message),
  });
  await finished(stdin, { writable: false }).catch(() => {});
  await served.close();
}

function newServer(context: Context): McpServer {
  const server = new McpServer({ name: 'taskwright', version }, { instructions });
  const lateFailures: Call['lateFailures'] = new Map();
  const answering =
    <Input extends object>(tool: (call: Call, input: Input) => Promise<Record<string, unknown>>) =>
    (input: Input, { mcpReq }: ServerContext): Promise<CallToolResult> => {
      const progressToken = mcpReq._meta?.progressToken;
      let progress = 0;
      const call: Call = {
        context,
        lateFailures,
        client: server.server.getClientVersion()?.name,
        signal: mcpReq.signal,
        report(message) {
          if (progressToken === undefined) return;
          const params = { progressToken, progress: ++progress, message };
          mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
        },
      };
      const id = 'id' in input ? String(input.id) : '';
      return tool(call, input).then(resultOf, (error: unknown) =>
        errorResultOf(lateFailures.get(id) ?? error),
      );
    };

  server.registerTool('create_task', tools.create_task, answering(createTask));
  server.registerTool('list_tasks', tools.list_tasks, answering(listTasks));
  server.registerTool('get_task', tools.get_task, answering(getTask));
  server.registerTool('get_report', tools.get_report, answering(getReport));
  server.registerTool('wait_for_task', tools.wait_for_task, answering(waitForTask));
  return server;
}

/** Some clients give their model only the text, and others only the structured content. */
function resultOf(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value };
}

function errorResultOf(error: unknown): CallToolResult {
  const { code, reason, message } = failureOf(error);
  const remedy = code === 'untrusted' ? 'Run: taskwright doctor --trust' : remedyFor(code);
  const advice = remedy && `Only the user can fix this. Tell them: ${remedy}`;
  return { ...resultOf({ error: { code, reason, message, advice } }), isError: true };
}
