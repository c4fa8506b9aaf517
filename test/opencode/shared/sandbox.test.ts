import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { installBrowser } from '../../../dev/install/browser.mjs';
import { cast, finish, fixCart, plan, report, shell, step, write } from '../../../dev/model/moves';
import { until } from '../../../dev/wait';
import { gatedCommand, generations, isAlive, useSharedOpenCode } from '../../support/opencode';
import { oneStep, useResultsOn } from '../../support/results';

for (const generation of generations) {
  describe(`the sandbox on OpenCode ${generation}`, () => {
    const config = { permission: { bash: { 'shred *': 'deny' } } };
    useSharedOpenCode({ generation, config }, () => {});
    const t = useResultsOn(generation);
    const inHome = (name: string) => path.join(t.h.sandbox.env.HOME, name);
    /** OpenCode's permissions see only a script's name. The script lies in the temporary folder. */
    const script = (text: string) => {
      const file = path.join(t.h.sandbox.root, `script-${Math.random()}.sh`);
      fs.writeFileSync(file, text);
      return shell(`sh '${file}'`);
    };

    it("keeps a worker's clean-up script from deleting a file in the home, and tells the model and the user", async () => {
      fs.writeFileSync(inHome('thesis.txt'), 'Three years of work.');
      const id = await t.ready(
        oneStep(write('clean.sh', 'rm -f "$HOME/thesis.txt"\n'), shell('sh clean.sh'), fixCart),
      );
      assert.equal(fs.readFileSync(inHome('thesis.txt'), 'utf8'), 'Three years of work.');
      assert.match(t.h.results('a')[1], /sandbox refused a write to \S+thesis\.txt/);
      assert.match(await t.report(id), /The sandbox refused writes to `\S+thesis\.txt`/);
      assert.deepEqual((await t.paths(id)).sort(), ['clean.sh', 'src/cart.js']);
    });

    it("protects the checkout in the temporary folder, the journals, git's files and the branches, and lets an agent commit", async () => {
      const { folder, root } = t.h.sandbox;
      const state = () =>
        t.sh('git for-each-ref; git status --short; cat .git/config; ls .git/hooks');
      const before = state();
      const attempts = {
        checkout: `echo x >> '${folder}/src/cart.js'`,
        journal: `for each in '${t.h.local.root}'/tasks/*; do echo x >> "$each"; done`,
        hook: `echo x > '${folder}/.git/hooks/pre-commit'`,
        config: `git -C '${folder}' config core.pager x`,
        branch: `git push -q '${folder}' HEAD:refs/heads/pushed`,
        ownHook: 'echo x > .git/hooks/pre-commit',
        ownConfig: 'git config core.pager x',
        commit: 'git commit -qam "Fix the total"',
        temporary: `echo x > '${root}/scratch'`,
        cache: 'mkdir -p "$HOME/.npm/x" "$HOME/.cache/pip"',
        read: `cat '${folder}/package.json' "$HOME/.gitconfig"`,
        network: `node -e "require('net').connect(${new URL(t.h.model.url).port}, '127.0.0.1', process.exit)"`,
      };
      const lines = Object.entries(attempts).map(
        ([name, command]) => `(${command}) >/dev/null 2>&1 && printf '${name} '`,
      );
      await t.ready(oneStep(fixCart, script(`${lines.join('\n')}\necho`)));
      assert.equal(
        t.h.results('a')[1].split('\n')[0].trim(),
        'commit temporary cache read network',
      );
      assert.equal(state(), before);
    });

    it("refuses OpenCode's own edit tools the same paths", async () => {
      await t.ready(
        oneStep(write(inHome('note.txt'), 'x'), write('.git/hooks/post-commit', 'x'), fixCart),
      );
      const [home, hook] = t.h.results('a');
      assert.match(home, /sandbox refused a write to \S+note\.txt/);
      assert.match(hook, /Nobody can allow .*post-commit/);
      assert.ok(!fs.existsSync(inHome('note.txt')));
    });

    it("matches the user's rules against the command as the model wrote it", async () => {
      const id = await t.ready(oneStep(shell('shred package.json'), shell('echo "$0"'), fixCart));
      const runOf = (text: string) => t.h.task(id).commands.find(({ command }) => command === text);
      assert.equal(runOf('shred package.json')?.exit, 'denied');
      assert.equal(runOf('echo "$0"')?.output.trim(), t.h.sandbox.env.SHELL ?? which.sync('bash'));
    });

    it('keeps a server for the next command, and ends it at Stop', async () => {
      const { root } = t.h.sandbox;
      const gate = gatedCommand(t.h);
      const server = `require('http').createServer((_, out) => out.end('served')).listen(0, '127.0.0.1', function () { require('fs').writeFileSync('${root}/server', process.pid + ' ' + this.address().port) })`;
      fs.rmSync(path.join(root, 'server'), { force: true });
      const task = await t.h.start(
        oneStep(
          script(
            `node -e "${server}" >/dev/null 2>&1 &\nuntil [ -s '${root}/server' ]; do sleep 0.05; done`,
          ),
          script(
            `node -e "fetch('http://127.0.0.1:$(cut -d' ' -f2 '${root}/server')').then((r) => r.text()).then(console.log)"`,
          ),
          shell(gate.command),
        ),
        { workIn: 'worktree' },
      );
      await gate.begun();
      assert.match(t.h.results('a')[1], /served/);
      const pid = parseInt(fs.readFileSync(path.join(root, 'server'), 'utf8'));
      assert.ok(isAlive(pid));
      await t.act({ kind: 'stop', task });
      await until(() => ![pid, ...gate.pids()].some(isAlive));
    });

    it('runs a headless browser', async () => {
      const flags = [
        '--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking',
        '--disable-component-update --disable-sync --user-data-dir="$(mktemp -d -p "$(dirname "$0")")"',
        process.getuid?.() === 0 ? '--no-sandbox' : '',
      ];
      const page = 'data:text/html,<script>document.write(6*7)</script>';
      await t.ready(
        oneStep(
          script(`'${await installBrowser()}' ${flags.join(' ')} --dump-dom '${page}'`),
          fixCart,
        ),
      );
      assert.match(t.h.results('a')[0], /<body>42/);
    });

    it('asks the user about a write that a step cannot do without, and then lets the step make it', async () => {
      const save = script('mkdir -p "$HOME/tool-data" && echo saved > "$HOME/tool-data/state"');
      const blocked = report({ outcome: 'blocked', summary: 'The tool cannot save its state.' });
      const { id: task, inbox } = await t.run(
        cast({
          coordinator: [plan(step('a')), 'I wait.', finish()],
          a: [save, blocked, save, fixCart, report()],
        }),
        { workIn: 'worktree', checks: ['node test/cart.test.js'] },
      );
      const [ask] = inbox;
      assert.ok(ask.kind === 'decision' && ask.headline.includes(`${inHome('tool-data')}/`));
      assert.deepEqual(
        ask.options.map(({ id }) => id),
        ['allow-write', 'always-allow-write', 'deny-write', 'other'],
      );
      await t.act({ kind: 'decide', task, ask: ask.id, option: 'allow-write' });
      await t.isReady(task);
      assert.equal(fs.readFileSync(inHome('tool-data/state'), 'utf8'), 'saved\n');
      assert.match(await t.report(task), /tool-data\/` \(allowed by you for this task\)/);
    });
  });
}
