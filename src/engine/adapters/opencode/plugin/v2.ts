import type { Address } from '../../../model/runtime';
import { ownerVariable } from '../../process-marks';
import { placeOfCommand, relocatedVariables } from '../../relocation';
import { actionOf, dialectOf, endAction, hiddenFromShells, refOf, wentWell } from '../actions';
import { BridgeClient, type PluginOptions } from './bridge-client';
import { collectGarbageSoon } from './garbage';
import { standInFor, variablesFor } from './sandboxed-shell';

interface Call {
  tool: string;
  sessionID: string;
  id: string;
  input?: { command?: unknown; background?: unknown; sessionID?: unknown };
}

interface EndedCall extends Call {
  result?: {
    content?: string | object[];
    output?: { output?: string };
    metadata?: { exit?: unknown; truncated?: boolean };
  };
  error?: { message: string };
}

interface Hooks<Events> {
  hook<Name extends keyof Events>(
    name: Name,
    listener: (event: Events[Name]) => unknown,
  ): Promise<unknown>;
}

/** The part of OpenCode 2's plugin context that is used here. */
interface Context {
  options: PluginOptions;
  location: { directory: string };
  tool: Hooks<{ 'execute.before': Call; 'execute.after': EndedCall }> & {
    transform(change: (tools: { add(tool: object): void }) => void): Promise<unknown>;
  };
  shell: Hooks<{
    'create.before': { command: string; shell: string; cwd?: string; env: NodeJS.ProcessEnv };
  }>;
  session: Hooks<{ context: ModelRequest; compaction: ModelRequest }>;
  event: { subscribe(filter: { types: string[] }): AsyncIterable<{ data: Omit<Call, 'tool'> }> };
}

interface ModelRequest {
  sessionID: string;
  tools: Record<string, { input: object }>;
}

/** The hooks of OpenCode 2, made once for each folder. Returns what to call when that is released. */
export async function setup(context: Context): Promise<() => void> {
  const { options, location, tool, shell, session, event } = context;
  const { directory } = location;
  const bridge = new BridgeClient(options.bridge);
  const at = (id: string): Address => ({ id, directory });
  /** Shell calls whose process is still to come. Its hook is told the command, and not whose it is. */
  const requested = new Set<Call>();
  let dialect = dialectOf();

  await tool.transform((tools) => {
    for (const { name, description } of options.tools) {
      const execute = async (
        args: unknown,
        { sessionID, id, signal }: Call & { signal: AbortSignal },
      ): Promise<object> => ({
        content: await bridge.callTool(at(sessionID), { call: id, tool: name, args }, signal),
      });
      // OpenCode would refuse slips that the engine forgives, so only the model gets the real schema.
      tools.add({
        name,
        description,
        input: { type: 'object' },
        options: { codemode: false },
        execute,
      });
    }
  });

  const showTools = ({ sessionID, tools }: ModelRequest): void => {
    for (const { name, schema } of options.tools) {
      if (!refOf(sessionID)) Reflect.deleteProperty(tools, name);
      else if (tools[name]) tools[name].input = schema;
    }
  };
  await session.hook('compaction', async (request) => {
    showTools(request);
    await bridge.ask({ kind: 'summarised', at: at(request.sessionID) });
  });
  await session.hook('context', async (request) => {
    showTools(request);
    for (const call of requested) if (call.sessionID === request.sessionID) requested.delete(call);
    await bridge.tell({ kind: 'model', at: at(request.sessionID) });
  });

  // A call that any plugin vetoes has no `execute.after`.
  const followFailures = async (): Promise<void> => {
    for await (const { data } of event.subscribe({ types: ['session.tool.failed'] }))
      bridge.order.end(data.sessionID, data.id, false);
  };
  followFailures().catch(() => {});

  await tool.hook('execute.before', async (call) => {
    bridge.order.begin(call.sessionID, call.id);
    refuseEscapes(call);
    const action = actionOf(call.tool, call.id, call.input, directory, dialect);
    if (action) await bridge.tell({ kind: 'started', at: at(call.sessionID), action });
    if (action?.kind === 'command') requested.add(call);
  });

  await tool.hook('execute.after', async ({ result, error, ...call }) => {
    const begun = actionOf(call.tool, call.id, call.input, directory, dialect);
    if (!begun) return bridge.order.end(call.sessionID, call.id, !error);
    const output = result?.output?.output ?? '';
    const action = endAction(begun, {
      error: error?.message,
      exit: result?.metadata?.exit,
      output,
    });
    const outputFile = result?.metadata?.truncated
      ? /full output saved to (.+)\]\s*$/.exec(output.slice(-5000))?.[1]
      : undefined;
    const text = await bridge.ask({
      kind: 'ended',
      at: at(call.sessionID),
      action,
      outputFile,
    });
    bridge.order.end(call.sessionID, call.id, !error && wentWell(action) && !text);
    if (!text || !result) return;
    const { content = [] } = result;
    result.content =
      typeof content === 'string' ? `${content}\n\n${text}` : [...content, { type: 'text', text }];
  });

  await shell.hook('create.before', async (launch) => {
    const { command, shell: program, env, cwd } = launch;
    dialect = dialectOf(program);
    Object.assign(env, relocatedVariables(placeOfCommand(directory, cwd), env));
    const askers = [...requested].filter(({ input }) => input?.command === command);
    const callers = [...new Set(askers.map(({ sessionID }) => sessionID))];
    env[ownerVariable] = callers.join();
    if (askers.length === 1 && askers[0]) requested.delete(askers[0]);
    // An `opencode` command that knew our database would start the background service on it.
    for (const name of [...hiddenFromShells, 'OPENCODE_DB']) Reflect.deleteProperty(env, name);
    const launcher = await bridge.launcherFor(directory, callers);
    if (!launcher) return;
    Object.assign(env, variablesFor(launcher));
    launch.shell = standInFor(program, options.shells);
  });
  return collectGarbageSoon;
}

/** Background work outlives an interrupt, and wakes its conversation when it ends. */
function refuseEscapes({ tool, input }: Call): void {
  if (tool !== 'shell' && tool !== 'subagent') return;
  if (input?.background) {
    throw new Error(
      'Nothing runs in the background in a Taskwright task. Call again without "background", with a longer timeout if need be.',
    );
  }
  if (typeof input?.sessionID === 'string' && refOf(input.sessionID))
    throw new Error('That conversation belongs to a step. Omit "sessionID" to start a subagent.');
}
