import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { waitFor } from '../../dev/editor';
import { briefing, cast, finish, plan, replan, report, shell, step } from '../../dev/model/moves';
import { useFlow } from '../support/flow';
import { gatedCommand, isAlive } from '../support/opencode';

describe('control and recovery in the editor', () => {
  const flow = useFlow(() => '', {
    settings: { 'taskwright.opencode.path': '~/opencode' },
  });

  it('creates without OpenCode, names it as missing, and recovers once it is there', async () => {
    const { window, sandbox } = flow;
    const missing = /^No OpenCode at/;
    await flow.openForm('Later');
    await flow.button('Create').click();
    await window.inlineAction('Later', 'Start');
    await window.row(missing).click();
    const program = path.join(sandbox.env.HOME, 'opencode');
    assert.ok((await window.answerModal('Set the Path')).includes(program));
    await window.quickInput().press('Escape');
    await flow.rowSays('Later', 'Prepared');
    fs.symlinkSync(sandbox.binary, program);
    await window.inlineAction(missing, 'Restart OpenCode');
    await window.row(missing).waitFor({ state: 'detached' });
    await window.clearNotifications();
  });

  it('keeps a shell command running across a reload and a killed host, and runs it once', async () => {
    const { window, model, editor } = flow;
    const gate = gatedCommand(flow);
    model.script = cast({
      coordinator: [plan(step('slow', { writes: false })), finish()],
      worker: [shell(gate.command), report()],
    });
    await flow.startTask('Wait it out');
    await gate.begun();
    await window.reload();
    await flow.rowSays('Wait it out', '0/1 · Working');
    assert.ok(isAlive(gate.pids()[0]));
    await editor.killExtensionHost();
    gate.open();
    await flow.rowSays('Wait it out', 'no changes · Ready');
    assert.equal(gate.pids().length, 1);
    assert.equal(
      model.requests.filter(({ role, replies }) => role === 'worker' && replies === 0).length,
      1,
    );
  });

  it('pauses, resumes, edits, steers, stops and deletes a task', async () => {
    const { window, model } = flow;
    const gate = gatedCommand(flow, 'long');
    model.script = cast({
      coordinator: [plan(step('slow')), replan({ retry: [{ key: 'slow' }] })],
      worker: [shell(gate.command), shell(gate.command)],
    });
    await flow.startTask('Take long');
    await gate.begun();
    await window.inlineAction('Take long', 'Pause');
    await flow.rowSays('Take long', 'Paused');
    await waitFor('the command to end', () => !isAlive(gate.pids()[0]));
    await window.inlineAction('Take long', 'Resume');
    await gate.begun(2);

    await window.contextMenu('Take long', 'Edit Task');
    await flow.textbox('What should the task do?').fill('Take long. But mind the tax.');
    await flow.button('Save').click();
    await waitFor('the coordinator to hear', () =>
      model.requests.at(-1)?.prompts.at(-1)?.includes('mind the tax'),
    );

    await window.row('Take long').click();
    await window.contextMenu('Take long', 'Send Message…');
    await window.page
      .getByPlaceholder('Tell the agent what to do, in your own words')
      .fill('Round down.');
    await window.quickInput().press('Enter');
    await waitFor('the message to arrive', () =>
      model.requests.at(-1)?.prompts.at(-1)?.includes('Round down.'),
    );
    const asked = new EventEmitter();
    const answer = once(asked, 'seen');
    model.script = async ({ repliesThisTurn }) => {
      await answer;
      return repliesThisTurn === 0 ? briefing('Half-way there.') : 'Waiting.';
    };
    await flow.act('Request Update');
    await flow.page.getByText('Update requested…').waitFor();
    asked.emit('seen');
    await flow.page.getByText('Half-way there.').waitFor();
    await flow.page.getByText('Update requested…').waitFor({ state: 'detached' });

    await window.inlineAction('Take long', 'Stop');
    assert.match(await window.answerModal('Stop'), /Stop “Take long”\?[^]*cannot be resumed/);
    await flow.rowSays('Take long', 'Stopped');
    await waitFor('the command to end', () => !isAlive(gate.pids()[1]));
    await window.contextMenu('Take long', 'Delete Task…');
    await window.answerModal('Delete with 1 Worker Conversation');
    await window.notification('1 removed, 0 kept, 0 pending').waitFor();
    await window.row('Take long').waitFor({ state: 'detached' });
    await window.tab('Take long').waitFor({ state: 'detached' });
  });
});
