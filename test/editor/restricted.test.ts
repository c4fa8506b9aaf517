import assert from 'node:assert/strict';
import { standInForGitHub } from '../../dev/hosts/github';
import { cast, decision, finish } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { useFlow } from '../support/flow';
import { terminalIn } from '../support/terminal';

const [fixed, branched, asking] = ['Fix the cart total', 'Count quantities', 'Price it'];

describe('every page in Restricted Mode, with tasks from a terminal', () => {
  let github: Awaited<ReturnType<typeof standInForGitHub>>;
  const flow = useFlow(
    (request) =>
      request.prompts[0]?.includes(asking)
        ? cast({ coordinator: [finish(decision('Which currency?'))] })(request)
        : sampleScript(request),
    {
      workspaceTrust: true,
      settings: { 'security.workspace.trust.startupPrompt': 'never' },
      async prepare(sandbox) {
        github = await standInForGitHub(sandbox);
        const terminal = terminalIn(sandbox);
        await terminal.json(['run', fixed, '--check', 'npm test', '--worktree']);
        await terminal.json(['run', branched, '--check', 'npm test', '--when-ready', 'branch']);
        await terminal.json(['run', asking], 3);
        return {};
      },
    },
  );
  after(() => github.close());
  const command = (name: string) => () => flow.window.command(`Taskwright: ${name}`);
  const menu = (name: string) => () => flow.window.contextMenu(fixed, name);
  const pages: Record<string, [open: () => Promise<void>, shows: string | RegExp]> = {
    overview: [() => flow.window.row(fixed).click(), 'fails without this change'],
    report: [menu('Open Report'), 'Files changed'],
    transcript: [menu('Open Conversation'), 'trusted'],
    commit: [menu('Commit to Branch…'), /trusted|Branch/],
    'pull-request': [
      () => flow.window.contextMenu(branched, 'Create Pull Request…'),
      /trusted|Push/,
    ],
    answer: [() => flow.window.row('Which currency?').click(), 'Euros'],
    away: [command('While You Were Away'), 'Which currency?'],
    usage: [command('Show Usage'), 'By task'],
    form: [command('Create Task'), 'What should the task do?'],
    defaults: [command('Edit Defaults'), 'not trusted'],
  };

  for (const [name, [open, shows]] of Object.entries(pages))
    it(`shows the ${name} or says why not, in every theme and at 400 px`, async () => {
      const asked = flow.model.requests.length;
      await open();
      await flow.page.getByText(shows).first().waitFor();
      await flow.button('Manage Trust').waitFor();
      await flow.inspect(`restricted-${name}`);
      await flow.window.command('View: Close All Editors');
      assert.equal(flow.model.requests.length, asked);
    });
});
