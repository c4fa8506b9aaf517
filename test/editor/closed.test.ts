import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { startEditor, waitFor } from '../../dev/editor';
import { cast, decision, finish, plan, report, shell, step } from '../../dev/model/moves';
import { runnersIn } from '../../dev/runners';
import { storeFolder } from '../../src/engine/api/client';
import { useFlow } from '../support/flow';
import { gatedCommand, isAlive, mainlyOn } from '../support/opencode';
import { terminalIn } from '../support/terminal';

// test/runner/background.test.ts shows work going on with no client, on both versions of OpenCode.
for (const generation of mainlyOn(1)) {
  describe(`the editor as one client among others, on OpenCode ${generation}`, () => {
    const flow = useFlow(() => '', { generation });
    const runners = () => runnersIn(flow.sandbox.home);
    const asking = cast({ coordinator: [finish(decision('Which currency?')), finish()] });

    it('starts no runner for a folder without tasks, and shows one that a terminal begins', async () => {
      const { window, model, sandbox } = flow;
      await window.sidebar().getByText('State a goal').waitFor();
      assert.deepEqual(runners(), []);

      model.script = asking;
      const terminal = terminalIn(sandbox);
      const { id } = await terminal.json(['run', 'Price it'], 3);
      await flow.rowSays('Price it', 'Needs your decision');
      await window.notification('keep running when you close the editor').waitFor();
      const waiting = terminal.begin(['wait', id], { tty: true });
      await waiting.shows('What do you choose?');

      await window.row('Which currency?').click();
      await window.answerPage();
      await flow.page.getByRole('radio', { name: 'Dollars' }).check();
      await flow.button('Send Answer').click();
      await waiting.shows('answered elsewhere');
      assert.equal((await waiting.ended).status, 0);
      await window.command('View: Close All Editors');
    });

    if (generation === 1) {
      // Before any second window, whose tabs a reload can bring back, and with them a runner.
      it('shows and stops the runner from the palette, and then draws the tree without one', async () => {
        const { window } = flow;
        await window.clearNotifications();
        await window.command('Taskwright: Show Runner Status');
        await window.modal().waitFor();
        await window.screenshot('runner-status');
        assert.match(await window.answerModal('Show Log'), new RegExp(`Process: ${runners()[0]},`));
        await window.textEditor().getByText('started, as process').first().waitFor();
        await window.command('View: Close All Editors');
        await window.command('Taskwright: Stop Runner…');
        await window.notification('The runner has stopped').waitFor();

        await window.reload();
        await flow.rowSays('Price it', 'Ready');
        await window.command('Taskwright: Show Runner Status');
        await window.notification('No runner is running').waitFor();
        await window.row('Price it').click();
        await flow.page.getByText('The goal is met.').waitFor();
        await window.command('View: Close All Editors');
      });

      it('is a full client in a second window, and keeps its pages through a kill of the runner', async () => {
        const { window, model, sandbox } = flow;
        model.script = asking;
        const terminal = terminalIn(sandbox);
        const { id } = await terminal.json(['run', 'Price it again'], 3);
        const second = await flow.editor.openWindow();
        await second.openView();
        await second.row('Price it again').click();
        await second.webview().getByText('Needs your decision').first().waitFor();

        const [killed] = runners();
        process.kill(killed, 'SIGKILL');
        await waitFor('another runner', () => !isAlive(killed) && runners().length === 1);
        await terminal.json(['answer', id, 'Euros', '--wait']);
        await second.webview().getByText('The goal is met.').waitFor();
        await second.row('Which currency?').waitFor({ state: 'detached' });
        await second.page.close({ runBeforeUnload: true });
        await window.page.bringToFront();
        await flow.rowSays('Price it again', 'Ready');
        await window.row('Which currency?').waitFor({ state: 'detached' });
      });

      it('installs the command line, and the login service only after a confirmation', async () => {
        const { window, sandbox } = flow;
        await window.command('Taskwright: Install Command Line');
        await window.notification('The command is installed').waitFor();
        const program = [path.join(sandbox.env.HOME, '.local', 'bin', 'taskwright')];
        assert.equal((await terminalIn(sandbox).json(['list'], 0, { program })).length, 2);

        const unit = path.join(
          sandbox.env.XDG_CONFIG_HOME,
          'systemd',
          'user',
          'taskwright.service',
        );
        await window.command('Taskwright: Run Schedules After Login');
        await window.modal().waitFor();
        assert.equal(fs.existsSync(unit), false);
        await window.answerModal('Add the Service');
        await waitFor('the service', () => fs.existsSync(unit));
        await window.command('Taskwright: Do Not Run Schedules After Login');
        await waitFor('it to go', () => !fs.existsSync(unit));
      });
    }

    it('has a task reach Ready after it has quit, and opens with that news', async () => {
      const { model, sandbox } = flow;
      const gate = gatedCommand(flow);
      model.script = cast({
        coordinator: [plan(step('slow', { writes: false })), finish()],
        worker: [shell(gate.command), report()],
      });
      await flow.window.clearNotifications();
      await flow.startTask('Carry on');
      await gate.begun();
      assert.equal(await flow.window.notification('keep running when you close').count(), 0);
      await flow.editor.stop();
      gate.open();
      await waitFor('the runner to finish and exit', () => runners().length === 0);
      const log = path.join(storeFolder(sandbox.home, sandbox.folder), 'runner.log');
      assert.match(fs.readFileSync(log, 'utf8'), /Ready: Carry on/);

      const editor = await startEditor(sandbox);
      const { window } = editor;
      try {
        await window
          .notification('While you were away. Ready: Carry on')
          .waitFor({ timeout: 60_000 });
        await window.openView();
        await window.row('Carry on').filter({ hasText: 'Ready' }).waitFor();
        await window.screenshot('while-away');
      } finally {
        await editor.stop();
      }
    });
  });
}
