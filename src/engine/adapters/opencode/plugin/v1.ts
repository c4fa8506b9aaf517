import type { Action, Address } from '../../../model/runtime';
import { endMarked, ownerVariable, serverVariable } from '../../process-marks';
import { placeOfCommand, relocatedVariables } from '../../relocation';
import { actionOf, dialectOf, endAction, hiddenFromShells, wentWell } from '../actions';
import { BridgeClient, type PluginOptions } from './bridge-client';
import { collectGarbageSoon } from './garbage';
import { shellOfOpenCode1, standInFor, variablesFor } from './sandboxed-shell';

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
}

interface Part extends Call {
  type: string;
  state?: { status: string };
}

interface Config {
  shell?: string;
  experimental?: { continue_loop_on_deny?: boolean };
}

interface Event {
  properties?: { part?: Part; sessionID?: string; status?: { type: string } };
}

interface Message {
  info: { id: string; sessionID: string; error?: unknown };
  parts: Part[];
}

/** By conversation: the system text that goes with its latest summary. It outlasts a folder's instance. */
const lasting = new Map<string, { summary: string; text: string }>();

/** The hooks of OpenCode 1, made once for each folder. */
export function server(
  { directory }: { directory: string },
  options: PluginOptions,
): Promise<object> {
  const bridge = new BridgeClient(options.bridge);
  const at = (id: string): Address => ({ id, directory });
  /** Commands that may still be waiting for a permission. */
  const requested = new Map<string, Action>();
  /** The conversations whose next model request is OpenCode's retry of a failed one. */
  const retrying = new Set<string>();
  let shell = dialectOf();
  // The runner holds this pipe open. If it is killed, nothing else would ever stop the server.
  if (!process.stdin.listeners('end').includes(exit)) process.stdin.on('end', exit).resume();

  const tools = options.tools.map(({ name, description, schema }) => {
    const execute = (
      args: unknown,
      { sessionID, callID, abort }: Call & { abort: AbortSignal },
    ): Promise<string> => bridge.callTool(at(sessionID), { call: callID, tool: name, args }, abort);
    return [name, { description, args: schema.properties, execute }] as const;
  });

  return Promise.resolve({
    tool: Object.fromEntries(tools),

    dispose: collectGarbageSoon,

    config(config: Config): Promise<void> {
      shell = dialectOf(config.shell);
      if (process.platform !== 'win32')
        config.shell = standInFor(shellOfOpenCode1(config.shell), options.shells);
      // One rejection also rejects a reply's other requests, and that would end the turn.
      config.experimental = { ...config.experimental, continue_loop_on_deny: true };
      return Promise.resolve();
    },

    // With `args` alone, every key would be required.
    'tool.definition'(
      { toolID }: { toolID: string },
      output: { jsonSchema?: object },
    ): Promise<void> {
      const tool = options.tools.find(({ name }) => name === toolID);
      if (tool) output.jsonSchema = tool.schema;
      return Promise.resolve();
    },

    'experimental.chat.system.transform'(
      { sessionID = '' }: { sessionID?: string },
      { system }: { system: string[] },
    ): Promise<void> {
      const text = lasting.get(sessionID)?.text;
      if (text) system.push(text);
      return Promise.resolve();
    },

    async 'chat.params'({
      sessionID,
      model,
    }: {
      sessionID: string;
      model: { providerID: string };
    }): Promise<void> {
      const repeatsCalls = retrying.delete(sessionID) && bridge.order.hasCalls(sessionID);
      const brokenOff = repeatsCalls ? model.providerID : undefined;
      await bridge.tell({ kind: 'model', at: at(sessionID), brokenOff });
    },

    async 'experimental.chat.messages.transform'(
      _input: unknown,
      { messages }: { messages: Message[] },
    ): Promise<void> {
      // OpenCode leaves a reply that ended in an error out of later requests, so the model would repeat its calls.
      for (const message of messages)
        if (message.info.error && message.parts.some(({ state }) => state?.status === 'completed'))
          message.info = { ...message.info, error: undefined };
      const summary = messages.find(({ parts }) => parts.some(({ type }) => type === 'compaction'));
      if (!summary) return;
      const { id, sessionID } = summary.info;
      if (lasting.get(sessionID)?.summary === id) return;
      const text = await bridge.ask({ kind: 'summarised', at: at(sessionID) });
      if (text) lasting.set(sessionID, { summary: id, text });
    },

    async 'tool.execute.before'(
      { tool, sessionID, callID }: Call,
      { args }: { args: unknown },
    ): Promise<void> {
      bridge.order.begin(sessionID, callID);
      const action = actionOf(tool, callID, args, directory, shell);
      if (action?.kind === 'command') requested.set(sessionID + callID, action);
      else if (action) await bridge.tell({ kind: 'started', at: at(sessionID), action });
    },

    event({ event }: { event: Event }): Promise<void> {
      const { part, status, sessionID = '' } = event.properties ?? {};
      if (status?.type === 'retry') retrying.add(sessionID);
      if (status?.type === 'idle') retrying.delete(sessionID);
      // A call that fails has no `tool.execute.after`.
      if (part?.state?.status === 'error') bridge.order.end(part.sessionID, part.callID, false);
      return Promise.resolve();
    },

    // This comes after the permission and just before the process, so it is a command's real start.
    async 'shell.env'(
      { sessionID = '', callID = '', cwd }: Partial<Call> & { cwd?: string },
      { env }: { env: Record<string, string> },
    ): Promise<void> {
      Object.assign(
        env,
        relocatedVariables(placeOfCommand(directory, cwd), { ...process.env, ...env }),
      );
      for (const name of hiddenFromShells) env[name] = '';
      // An `opencode` that the agent starts must not be given the server's short list of models.
      if (options.hasShortModelList) env.OPENCODE_MODELS_PATH = '';
      env[ownerVariable] = sessionID;
      const action = requested.get(sessionID + callID);
      requested.delete(sessionID + callID);
      if (action) await bridge.tell({ kind: 'started', at: at(sessionID), action });
      // A terminal that the user opens in OpenCode has no conversation.
      if (sessionID)
        Object.assign(env, variablesFor(await bridge.launcherFor(directory, [sessionID])));
    },

    async 'tool.execute.after'(
      { tool, sessionID, callID, args }: Call & { args: unknown },
      result?: { output?: string; metadata?: { exit?: unknown; outputPath?: string } },
    ): Promise<void> {
      const begun = actionOf(tool, callID, args, directory, shell);
      if (!begun) return bridge.order.end(sessionID, callID, tool !== 'invalid');
      const action = endAction(begun, { exit: result?.metadata?.exit, output: result?.output });
      const warning = await bridge.ask({
        kind: 'ended',
        at: at(sessionID),
        action,
        outputFile: result?.metadata?.outputPath,
      });
      bridge.order.end(sessionID, callID, wentWell(action) && !warning);
      if (warning && result) result.output = `${result.output ?? ''}\n\n${warning}`;
    },
  });
}

function exit(): void {
  endMarked(serverVariable, [process.env[serverVariable] ?? '']);
  process.exit(0);
}
