import type { Action, Address, EndedAction } from '../runtime';

export interface PluginOptions {
  /** The file that holds the current window's `BridgeAddress`. It changes with each reload. */
  bridge: string;
  tools: { name: string; description: string; schema: { properties?: object } }[];
}

export interface BridgeAddress {
  url: string;
  token: string;
}

export type BridgeMessage =
  | { kind: 'tool'; at: Address; id: string; tool: string; args: unknown }
  | { kind: 'model'; at: Address }
  | { kind: 'started'; at: Address; action: Action }
  | { kind: 'ended'; at: Address; action: EndedAction };
