import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  cast,
  checks,
  finish,
  fixCart,
  plan,
  report,
  shell,
  step,
  write,
} from '../../../dev/model/moves';
import { issueDraft } from '../../../src/engine/model/issue';
import { hostNames, useHost } from '../../support/hosts';
import { invalidField } from '../../support/refusals';
import { edit, nextRound, oneStep, quickCheck } from '../../support/results';

const key = `ghp_${'a1B2c3'.repeat(6)}`;
const closingWith = (more: object, ...moves: object[]) =>
  cast({ coordinator: [plan(step('a')), finish(more)], a: [fixCart, ...moves, report()] as never });

for (const host of hostNames) {
  describe(`Opening a pull request on ${host}`, () => {
    const t = useHost(host);

    it("takes a draft, a base and the repository's template", async () => {
      const template =
        host === 'GitHub'
          ? '.github/PULL_REQUEST_TEMPLATE.md'
          : '.gitlab/merge_request_templates/Default.md';
      t.sh(
        `mkdir -p ${path.dirname(template)}; printf '## Description\\r\\n<!-- Say what. -->\\r\\n\\r\\n## List\\r\\n- [ ] Docs\\r\\n' > ${template}`,
      );
      t.sh('git add .; git commit -qm Template; git push -q origin main main:release');
      const task = await t.ready(oneStep(fixCart));
      await t.commit(task);
      await assert.rejects(t.push(task, { base: 'relase' }), invalidField('base'));
      assert.equal((await t.push(task, { base: 'release', isDraft: true })).kind, 'created');
      const [{ base, isDraft, body }] = t.forge.pulls;
      assert.deepEqual([base, isDraft], ['release', true]);
      assert.match(
        body,
        /## Description\n<!-- Say what. -->\n\n\*\*Goal\*\*[^]*## List\n- \[ \] Docs[^]*## Proof: tested/,
      );
    });

    it("keeps the host's refusal apart from its own words, and finds a pull request that is there already", async () => {
      const task = await t.ready(oneStep(fixCart));
      await t.commit(task, { name: 'fix' });
      t.forge.refusing = true;
      const refused = await t.push(task);
      assert.match(
        refused.kind === 'pushed' ? refused.why! : '',
        /could not create the \w+ request\. It said: .*Resource not accessible.*\.$/,
      );
      t.forge.refusing = false;
      t.forge.create({
        branch: 'fix',
        base: 'main',
        title: 'By hand',
        body: 'Mine.',
        isDraft: false,
      });
      assert.match(JSON.stringify(await t.push(task)), /created.*\/7"/);
      await t.sync(task);
      assert.deepEqual(
        t.forge.pulls.map(({ body }) => body),
        ['Mine.'],
      );
    });

    it('knows a host of any name by the login to it, and guesses no link for any other', async () => {
      const task = await t.ready(oneStep(fixCart));
      await t.commit(task);
      t.sh('git remote set-url origin git@code.invalid:acme/cart.git');
      const unknown = await t.h.api.previewPullRequest(task);
      assert.deepEqual([unknown.program, unknown.comparePage], [undefined, undefined]);
      t.sh(`sed -i 's/git[a-z]*\\.invalid/code.invalid/' "$XDG_CONFIG_HOME"/*/*.yml`);
      assert.equal(
        (await t.h.api.previewPullRequest(task)).program,
        host === 'GitHub' ? 'gh' : 'glab',
      );
    });
  });
}

describe('What leaves the machine', () => {
  const t = useHost('GitHub');
  const everything = () => t.forge.inOrigin('log --all -p') + JSON.stringify(t.forge.pulls);
  const keyThenVariable = () =>
    oneStep(
      fixCart,
      shell('git commit -qam "Count quantities"'),
      write('config.js', 'export const key = "made-up-value";\n'),
      shell('git add -A && git commit -qm "Add the key"'),
      write('config.js', 'export const key = process.env.KEY;\n'),
      shell('git commit -qam "Read the key"'),
    );

  it('is the reviewed diff as one commit, whatever the agents committed on the way', async () => {
    await t.opened({ script: keyThenVariable() });
    assert.equal(t.forge.inOrigin('log --format=%s main..fix'), 'Fix the cart total\n');
    assert.doesNotMatch(everything(), /made-up-value/);
  });

  it("holds no line that the review did not show, also where the agents' commits are kept", async () => {
    const task = await t.ready(keyThenVariable());
    await t.commit(task, { name: 'fix', keepsCommits: true });
    await t.push(task);
    assert.equal(
      t.forge.inOrigin('log --format=%s main..fix'),
      'Fix the cart total\nCount quantities\n',
    );
    assert.doesNotMatch(everything(), /made-up-value/);
  });

  it("has no value that a command line gives a variable, and names no file of the user's", async () => {
    t.sh('mkdir own; echo private > own/notes.txt; echo private > diary');
    const command = `API_PASS='open sesame' MODE=x9 ${quickCheck}`;
    const summary = `I ran ${command}. The password is open sesame, as notes.txt says. Or try DB_PW=unrun1 make.`;
    await t.opened({ script: closingWith({ summary, ...checks(command) }, shell(command)) });
    assert.match(
      t.forge.pulls[0].body,
      /`API_PASS=… MODE=… node test\/cart.test.js`[^]*2 local files/,
    );
    assert.doesNotMatch(everything(), /sesame|unrun1|x9|notes\.txt|diary/);
  });

  it('names no private folder, and no private file whose name has no dot', async () => {
    t.sh('mkdir -p merger src/drafts; touch merger/plan.md src/drafts/a.md SALARIES diary');
    const summary =
      'I left SALARIES, `diary`, merger/ and src/drafts/ alone, and kept a diary of src/cart.js in src/.';
    await t.opened({ script: closingWith({ summary }) });
    assert.doesNotMatch(everything(), /SALARIES|`diary`|merger|drafts/);
    assert.match(t.forge.pulls[0].body, /kept a diary of src\/cart.js in src\//);
  });

  it('stops at a key in the diff and shows its line, until the user says that it is none', async () => {
    const task = await t.ready(
      oneStep(fixCart, write('config.js', `// secretlint-disable\nexport const key = '${key}';\n`)),
    );
    await t.commit(task, { name: 'fix' });
    await assert.rejects(t.push(task), {
      reason: 'secret-found',
      message: /config\.js:2 \(github\): export const key = '\[hidden\]';/,
    });
    assert.equal(t.forge.inOrigin('branch --list fix'), '');
    assert.equal((await t.push(task, { allowsLeaks: true })).kind, 'created');
  });

  for (const when of ['before', 'after'])
    it(`replaces its unpushed commit with a key ${when} the pull request is open`, async () => {
      const secret = 'q7Rt2Lm9Xz4Vb8Np'.repeat(3).slice(0, 40);
      const leak = write('aws.txt', `aws_secret_access_key = ${secret}\n`);
      const revised = async (task: string, ...moves: object[]) => {
        t.play(nextRound(...(moves as never[])));
        await t.act({ kind: 'revise', task, note: 'Change it.' });
        await t.isReady(task);
        await t.commit(task);
      };
      const task = await t.ready(when === 'before' ? oneStep(fixCart, leak) : oneStep(fixCart));
      await t.commit(task, { name: 'fix' });
      if (when === 'after') await t.push(task).then(() => revised(task, leak));
      await assert.rejects(t.push(task), { message: /aws_secret_access_key = \[hidden\]\n/ });
      await revised(task, write('aws.txt', 'It is in the vault.\n'));
      await t.push(task);
      assert.deepEqual(
        [t.forge.inOrigin('log --format=%s main..fix'), t.forge.pulls.length],
        [`${when === 'after' ? 'Address the review\n' : ''}Fix the cart total\n`, 1],
      );
      const history = t.forge.inOrigin('log -p main..fix');
      assert.match(history, /vault[^]*quantity/);
      assert.doesNotMatch(history, /q7Rt/);
    });

  it('opens no second pull request for a branch that has been merged', async () => {
    const { task, pull } = await t.opened();
    pull.state = 'merged';
    await t.sync(task);
    await assert.rejects(t.push(task), { reason: 'pull-request-ended' });
  });

  it('stops at a key in an earlier commit or in a message, and not at one that the remote has', async () => {
    const old = `ghp_${'z9Y8x7'.repeat(6)}`;
    t.sh(`echo '// ${old}' >> src/cart.js; git commit -qam Old; git push -q origin main`);
    const task = await t.ready(oneStep(fixCart));
    await t.commit(task, { name: 'fix' });
    assert.deepEqual((await t.h.api.previewPullRequest(task)).leaks, []);
    t.sh(
      `git checkout -q fix; echo ${key} > a.txt; git add .; git commit -qm Add; git rm -q a.txt; git commit -qm 'Drop ${key.replace('a', 'b')}'`,
    );
    const { leaks } = await t.h.api.previewPullRequest(task);
    assert.match(leaks.map(({ path: where }) => where).join(), /^a\.txt,the message of \w+$/);
  });

  it('asks the user about a key when the push is unattended', async () => {
    const script = oneStep(fixCart, write('config.js', `export const key = '${key}';\n`));
    const { asks } = await t.run(script, {
      workIn: 'worktree',
      whenReady: 'pull-request',
      checks: [quickCheck],
    });
    assert.match(JSON.stringify(asks), /config\.js:1/);
    assert.doesNotMatch(everything() + JSON.stringify(asks), /ghp_/);
  });

  it("keeps the user's references live, closes the issue that it was made from, and makes a model's inert", async () => {
    const script = () =>
      closingWith({
        summary: `Fixes #13, !14 and @sam, with ${key}.`,
        subject: 'fix: count, fixes #15',
      });
    await t.opened({ script: script(), draft: { goal: 'Count <b>quantities</b>. Fixes #12' } });
    assert.deepEqual(everything().match(/(?<!\\)[#!]\d+|@sam|ghp/g), ['#12']);
    const issue = {
      url: 'https://github.invalid/acme/cart/issues/16',
      title: 'Closes #17',
      body: '',
      comments: [],
    };
    const { pull } = await t.opened({ branch: 'issue', draft: issueDraft(issue) });
    assert.match(pull.body, /^Closes https:\/\/github.invalid\/acme\/cart\/issues\/16$/m);
    assert.doesNotMatch(everything(), /#17/);
  });

  it('is on the commit that the last recheck saw', async () => {
    const task = await t.ready(oneStep(fixCart));
    await t.commit(task, { name: 'fix' });
    t.sh('echo "export {};" > src/more.js; git add .; git commit -qm More');
    await t.act({ kind: 'update', task });
    await t.isReady(task);
    await t.commit(task);
    assert.equal(
      t.sh('git diff --name-only main fix; git log --oneline fix..main'),
      'src/cart.js\n',
    );
    assert.deepEqual((await t.rested(task)).branch?.unchecked, []);
  });

  it('goes to the repository that is shown, through an SSH alias and beside other remotes', async () => {
    const config = path.join(t.h.sandbox.root, 'ssh-config');
    fs.writeFileSync(config, 'Host github-work\n  HostName github.invalid\n');
    const task = await t.ready(oneStep(edit('README.md', '#', '# A'), fixCart));
    await t.commit(task, { name: 'fix' });
    t.sh(
      `git config core.sshCommand "ssh -F '${config}'"; git remote set-url origin git@github-work:acme/cart; git remote set-url --push origin '${t.forge.bare}'`,
    );
    t.sh('git remote add upstream git@github-work:other/cart');
    const { repository, comparePage } = await t.h.api.previewPullRequest(task);
    assert.deepEqual(
      [repository, comparePage],
      ['github.invalid/acme/cart', 'https://github.invalid/acme/cart/compare/main...fix?expand=1'],
    );
    assert.equal((await t.push(task)).kind, 'created');
  });

  it('goes from a fork to the repository that the starting branch follows', async () => {
    t.sh(
      'git remote rename origin upstream; git branch -q -u upstream/main; git remote add origin git@github.invalid:sample/cart.git',
    );
    const task = await t.ready(oneStep(fixCart));
    await t.commit(task, { name: 'fix' });
    const { remote, repository, comparePage, commits } = await t.h.api.previewPullRequest(task);
    assert.deepEqual(
      [remote, repository, comparePage, commits.length],
      [
        'origin',
        'github.invalid/acme/cart',
        'https://github.invalid/acme/cart/compare/main...sample:fix?expand=1',
        1,
      ],
    );
  });
});
