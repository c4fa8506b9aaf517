import { mapValues } from 'lodash-es';
import type { ProjectHost } from '../../project/host';
import { actionRow, queries } from '../actions';
import type { Row } from '../actions/declare';
import type { ProjectApi, UserAction } from '../project';
import { subscribe } from './listing';

export function projectApi(host: ProjectHost): ProjectApi {
  const ask = async (row: Row, ...args: unknown[]): Promise<unknown> => {
    await host.project.putRight;
    return row.run(host, ...args);
  };
  return {
    ...mapValues(
      queries,
      (row: Row) =>
        (...args: unknown[]) =>
          ask(row, ...args),
    ),
    act: async (action: UserAction) => ask(actionRow(action), action),
    subscribe: (listener) => subscribe(host, listener),
    close: () => host.close(),
  } as ProjectApi;
}
