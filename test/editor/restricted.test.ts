import assert from 'node:assert/strict';
import { cast, decision, finish } from '../../dev/model/moves';
import { sampleScript } from '../../dev/model/sample-script';
import { useFlow } from '../support/flow';
import { terminalIn } from '../support/terminal';

const [fixed, asking] = ['Fix the cart total', 'Price it'];

describe('every page in Restricted Mode, with tasks from a terminal', () => {
  const flow = useFlow(
    (request) =>
      request.prompts[0]?.includes(asking)
        ? cast({ coordinator: [finish(decision('Which currency?'))] })(request)
        : sampleScript(request),
    {
      workspaceTrust: true,
      settings: { 'security.workspace.trust.startupPrompt': 'never' },
      async prepare(sandbox) {
        const terminal = terminalIn(sandbox);
        await terminal.json(['run', fixed, '--check', 'npm test', '--worktree']);
        await terminal.json(['run', asking], 3);
        return {};
      },
    },
  );
  const command = (name: string) => () => flow.window.command(`Taskwright: ${name}`);
  const menu = (name: string) => () => flow.window.contextMenu(fixed, name);
  const pages: Record<string, [open: () => Promise<void>, shows: string | RegExp]> = {
    overview: [() => flow.window.row(fixed).click(), 'fails without this change'],
    report: [menu('Open Report'), 'Files changed'],
    transcript: [menu('Open Conversation'), 'trusted'],
    commit: [menu('Commit to Branch…'), /trusted|Branch/],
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
