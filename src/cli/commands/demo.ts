import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { homeOf } from '../../engine/api/client';
import { Context } from '../context';
import type { HostedCommand } from '../define';
import { printDiff } from './review';
import { runTask } from './run';

const draft = { goal: 'Fix the cart total', checks: ['npm test'] };

export function defineDemo(program: HostedCommand): void {
  program
    .command('demo')
    .description('fix a bug in a sample project with a scripted model; needs no account')
    .handle(demo);
}

async function demo(outer: Context): Promise<number | void> {
  const { host, options } = outer;
  const { installation } = host;
  const { colors, say } = outer.terminal;
  const { commitCopy, scratchEnvironment, scriptedConfig, seedHome } =
    await import('../../demo/scratch');
  const { scriptOf } = await import('../../demo/script');
  const { startScriptedModel } = await import('../../demo/scripted-model');
  const openCode = await outer.findOpenCode();

  say(
    colors.bold(
      'This demo uses a scripted model, not an AI. It needs no account, and its costs are made up.',
    ),
  );
  say(
    'OpenCode, git and the tests are real. They work on a scratch copy of a sample, which is then deleted.',
  );
  say(colors.dim(`\n$ taskwright run "${draft.goal}" --check "npm test"`));

  // From here on, even Ctrl+C leads through the clean-up.
  host.interrupts.on(() => {});
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-demo-')));
  const model = await startScriptedModel(scriptOf(), { latencyMs: 400 });
  let context: Context | undefined;
  try {
    const [home, folder] = [path.join(root, 'home'), path.join(root, 'shopping-cart')];
    const config = JSON.stringify(scriptedConfig(model.url, openCode.major));
    const env = { ...scratchEnvironment(home, installation.env), OPENCODE_CONFIG_CONTENT: config };
    await seedHome(home);
    await commitCopy(path.join(installation.dist, 'sample'), folder, env);
    context = new Context(
      { ...host, installation: { dist: installation.dist, home: homeOf(env), env } },
      { C: folder, json: options.json },
    );
    context.isScratch = true;
    context.preferences.settings = {
      'opencode.path': openCode.path,
      'notifications.ready': false,
      'notifications.needsYou': false,
    };
    const status = await runTask(context, draft, true);
    const [task] = (await context.listing()).tasks;
    if (status || options.json || !task) return status;
    say(colors.dim(`\n$ taskwright diff ${task.id}`));
    await printDiff(context, await context.task(task.id));
    say(
      '\nThat was the scripted model. To use your own, in your own project: taskwright run "<goal>"',
    );
  } finally {
    await context?.close();
    await context?.runner.stop();
    await model.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  }
}
