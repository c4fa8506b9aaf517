import { mapValues } from 'lodash-es';
import type { ProjectHost } from '../../project/host';
import { actionRow, queries } from '../actions';
import type { Row } from '../actions/declare';
import type { ProjectApi, UserAction } from '../project';
import { subscribe } from './listing';

export function projectApi(host: ProjectHost): ProjectApi {
  const ask =
    (row: Row) =>
    async (...args: unknown[]) =>
      await row.run(host, ...args);
  return {
    ...mapValues(queries, ask),
    act: async (action: UserAction) => await actionRow(action).run(host, action),
    subscribe: (listener) => subscribe(host, listener),
    close: () => host.close(),
  } as ProjectApi;
}
