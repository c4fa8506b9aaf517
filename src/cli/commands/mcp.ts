import { loadBundle } from '../../engine/api/client';
import type { HostedCommand } from '../define';
import { Exit } from '../exit';
import type * as server from '../mcp/server';

export function defineMcp(program: HostedCommand): void {
  program
    .command('mcp')
    .description(
      'serve MCP on standard input and output, so that another agent can hand over goals',
    )
    .examples('claude mcp add taskwright -- taskwright mcp')
    .handleQuery((context) => {
      // A client's config may come with a repository, which must not be able to trust itself.
      if (context.options.trust)
        throw new Exit(
          'wrongCall',
          'An MCP server cannot trust a folder. Do that yourself, with: taskwright doctor --trust',
        );
      context.clientKind = 'mcp';
      return loadBundle<typeof server>(context.host.installation.dist, 'mcp').serve(context);
    });
}
