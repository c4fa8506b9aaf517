import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { conversationOf, coordinatorOf, isUnderway, stepOf } from '../../src/engine/model/queries';
import type { Task } from '../../src/engine/model/task';
import { summarize } from '../../src/engine/tasks/rules/summaries';
import { versionIn } from '../fake/folders';
import type { FakeConversation } from '../fake/server';
import { checkInvariants } from './checks';
import { proofInvariants } from './proof';
import { compareInvariants } from './compare';
import { laneInvariants } from './lanes';
import { nightInvariants } from './overnight';
import { type Invariant, isClicking, type Sim } from './parts';
import { playbookInvariants } from './playbooks';
import { resultInvariants } from './result-invariants';
import { scheduleInvariants } from './schedules';

const waysToGoOn =
  'start resume decide message edit retry skip revise allow add-tests comment update recheck-and-apply'.split(
    ' ',
  );

export const invariants: Invariant[] = [
  ...scheduleInvariants,
  ...checkInvariants,
  ...proofInvariants,
  ...playbookInvariants,
  ...compareInvariants,
  ...resultInvariants,
  ...laneInvariants,
  ...nightInvariants,
  {
    name: 'Nothing goes round in circles',
    watch: ({ world }) => ({
      onEvent: (_event, { id, steps }) =>
        assert.ok(steps.length < 200 && steps.every(({ results }) => results.length < 40), id),
      onCall: () => assert.ok(world.calls.length < 30_000, 'OpenCode is called without end'),
    }),
  },
  {
    name: 'Creating starts nothing',
    watch: (sim) => ({
      onEvent(event, task) {
        if (task.phase.kind === 'prepared') assert.deepEqual(task.conversations, []);
        // A task's first conversation is its coordinator's, and is planned as it starts.
        const [first] = task.conversations;
        if (event.type === 'conversation-planned' && event.conversation.ref === first.ref) {
          assert.ok(
            isClicking(sim, task.id, 'start') || isCalledFor(sim, task),
            'nobody pressed start',
          );
        }
      },
    }),
  },
  {
    name: 'An intent is in the journal before its effect leaves',
    watch: (sim) => ({
      onCall({ name, id = '' }) {
        const isStored = (intent: string) => sim.world.journalOf(taskIdIn(id)).includes(intent);
        if (name === 'open') assert.ok(isStored(`"conversation":{"ref":"${id}"`), id);
        if (name === 'send') assert.ok(isStored(`"message":{"id":"${id}"`), id);
        if (name !== 'answer') return;
        const requests = sim.tasks().flatMap((task) => sim.world.stored(task.id)?.requests ?? []);
        assert.equal(requests.find(({ request }) => request.id === id)?.status.kind, 'answered');
      },
    }),
  },
  {
    name: 'Nothing is delivered twice',
    watch: ({ world }) => ({
      afterStep() {
        const seen = new Set<string>();
        for (const { id, ref, messages } of world.server.conversations.values()) {
          for (const each of [ref ?? id, ...messages.map((message) => message.id)]) {
            assert.ok(!seen.has(each), each);
            seen.add(each);
          }
        }
      },
      onEvent(event, { commands, edits }) {
        if (event.type !== 'command-ran' && event.type !== 'files-edited') return;
        const calls = [...commands, ...edits].map(({ call }) => call);
        assert.deepEqual(calls, [...new Set(calls)]);
      },
    }),
  },
  {
    name: "A user's message is sent again only on their click",
    watch(sim) {
      const tried = new Set<string>();
      return {
        onEvent(event, task) {
          const cleared = event.type === 'delivery-changed' && event.delivery === 'pending';
          if (cleared && isClicking(sim, task.id, 'resend', 'resume')) tried.delete(event.id);
        },
        onCall({ name, id = '' }) {
          if (name !== 'send') return;
          const { messages } = sim.world.task(taskIdIn(id));
          if (messages.find((each) => each.id === id)?.action) assert.ok(!tried.has(id), id);
          tried.add(id);
        },
      };
    },
  },
  {
    name: 'No step starts before its dependencies complete',
    watch: () => ({
      onEvent(event, task) {
        if (event.type !== 'step-started') return;
        for (const key of stepOf(task, event.key).dependsOn) {
          assert.equal(stepOf(task, key).status, 'completed');
        }
      },
    }),
  },
  {
    name: 'No step writes before the user has approved a plan that they asked to see',
    watch: () => ({
      onEvent(event, { setup, steps, decisions }) {
        if (event.type !== 'step-started' || !setup.planFirst) return;
        const approved = decisions.some(
          ({ status }) => status.kind === 'settled' && status.label === 'Approve',
        );
        assert.ok(approved || !steps.find(({ key }) => key === event.key)?.writes, event.key);
      },
    }),
  },
  {
    name: 'Nothing starts after Pause or Stop',
    watch: ({ world }) => ({
      onEvent(event, task) {
        if (event.type === 'step-started') assert.equal(task.phase.kind, 'working');
      },
      onCall({ name, id = '' }) {
        if (name === 'send' || name === 'open') assert.ok(isUnderway(world.task(taskIdIn(id))), id);
      },
    }),
  },
  {
    name: 'A task that is shown as paused or stopped, with no warning, runs nothing',
    watch: (sim) => ({
      afterStep() {
        for (const conversation of sim.world.server.busy()) {
          const row = sim.world.project.tasks.summary(taskIdIn(principal(sim, conversation).ref));
          const halted = row?.state === 'paused' || row?.state === 'stopped';
          assert.ok(!halted || row.remark, `${conversation.id} is running`);
        }
      },
    }),
  },
  {
    name: 'A turn that is on record as answered has ended',
    watch: ({ world }) => ({
      onEvent(event, task) {
        if (event.type !== 'turn-ended' || event.ending !== 'answered') return;
        const { id = '' } = conversationOf(task, event.ref);
        assert.ok(!world.server.conversations.get(id)?.turn, id);
      },
    }),
  },
  {
    name: 'A turn cut by a restart continues only when the user says so',
    watch(sim) {
      const { server } = sim.world;
      /** By task: the life of the server in which the user last told it to go on. */
      const told = new Map<string, number>();
      const note = () => {
        for (const { action, task } of sim.clicks) {
          if (waysToGoOn.includes(action)) told.set(task, server.life);
        }
        // A run that has not started yet needs nobody's word.
        for (const { id, schedule, state } of sim.world.project.tasks.summaries()) {
          if (schedule && state === 'prepared') told.set(id, server.life);
        }
      };
      return {
        afterStep: note,
        onEvent(event, task) {
          note();
          // To follow a pull request is to agree to the rounds that it calls for.
          if (event.type === 'round-begun' && event.round.forHost) told.set(task.id, server.life);
        },
        onCall({ name, id }) {
          if (name === 'send') assert.equal(told.get(taskIdIn(id)), server.life, id);
        },
      };
    },
  },
  {
    name: 'An edit tool changes files only in a step that writes',
    watch: () => ({
      onEvent(event, task) {
        if (
          event.type !== 'files-edited' ||
          !event.edit.conversation ||
          event.edit.changes.length === 0
        )
          return;
        assert.ok(task.steps.some(({ key, writes }) => writes && key === event.edit.step));
      },
    }),
  },
  {
    name: 'One writing step runs in a folder at a time',
    watch: (sim) => ({
      onEvent(event) {
        if (event.type !== 'step-started') return;
        const folders = sim
          .tasks()
          .flatMap((task) =>
            task.steps
              .filter(({ status, writes }) => writes && status === 'running')
              .map(({ conversation }) => conversationOf(task, conversation!).directory),
          );
        assert.deepEqual(folders, [...new Set(folders)]);
      },
      afterStep() {
        // A coordinator always has the edit tools, and is a writer only from the start of its step.
        const isWriter = ({ ref, readOnly, tools }: FakeConversation) =>
          tools.includes('taskwright_plan')
            ? sim
                .tasks()
                .some((task) => coordinatorOf(task)?.ref === ref && !coordinatorOf(task)?.readOnly)
            : ref && !readOnly;
        const writers = sim.world.server
          .busy()
          .filter((each) => each.turn?.command && isWriter(each));
        const folders = new Set(writers.map(({ directory }) => directory));
        assert.equal(folders.size, writers.length, writers.map(({ id }) => id).join(' and '));
      },
    }),
  },
  {
    name: 'A check has passed only if it exited 0 on the final files',
    watch: ({ world }) => ({
      onEvent(event, { commands, edits }) {
        if (event.type !== 'closing-assessed') return;
        // A file that another program writes during two checks passes for their by-product.
        const changing = commands.filter(({ changes }) => changes.length);
        if (changing.length > 1 && !edits.some(({ changes }) => changes.length)) return;
        const { checks, snapshot } = event.closing;
        for (const { command } of checks.filter(({ status }) => status === 'passed')) {
          const passes = world.folders.commands.filter(
            (run) => run.command === command && run.exit === 0,
          );
          assert.ok(
            passes.some(({ files }) => files === versionIn(snapshot)),
            command,
          );
        }
      },
    }),
  },
  {
    name: 'What the user said reaches the model before the task is Ready',
    watch(sim) {
      const { server } = sim.world;
      /** By conversation: all that its latest model request held. */
      const read = new Map<string, string>();
      const { script } = server;
      server.script = (request, conversation) => {
        read.set(conversation.ref ?? '', [...request.prompts, ...request.results].join('\n'));
        return script(request, conversation);
      };
      return {
        onEvent(event, task) {
          if (event.type !== 'phase-changed' || event.phase.kind !== 'ready') return;
          if (event.phase.accepted.length > 0) return;
          const said = task.messages.flatMap(({ text }) => /Mind rule \d+\./.exec(text) ?? []);
          for (const words of [`<goal>\n${task.goal}\n`, ...said])
            assert.ok(read.get(coordinatorOf(task)!.ref)?.includes(words), words);
        },
      };
    },
  },
  {
    name: 'Only the user settles a decision',
    watch: (sim) => ({
      onEvent(event, task) {
        if (event.type !== 'decision-closed' || event.status.kind !== 'settled') return;
        assert.ok(isClicking(sim, task.id, 'decide'));
      },
    }),
  },
  {
    name: 'A worker reports on its own step',
    watch: () => ({
      onEvent(event) {
        if (event.type !== 'step-settled' || !event.result.summary.startsWith('By ')) return;
        assert.equal(event.result.summary, `By ${event.key}.`);
      },
    }),
  },
  {
    name: 'What was saved survives a crash',
    watch({ world }) {
      const saved = new Map<string, Task>();
      return {
        onEvent: (_event, task) => saved.set(task.id, task),
        onOpen() {
          assert.deepEqual([...world.project.tasks.unreadable.values()], []);
          for (const [id, task] of saved) {
            // A run that has not started is deleted and made again when its schedule is edited.
            const isDeleted = world.stored(id)?.createdAt !== task.createdAt;
            if (isDeleted && summarize(task).actions.includes('delete')) continue;
            // The commit that the runner died in may have reached the disk as well.
            const candidates = [world.stored(id), world.stored(id, 1)].map(plain);
            assert.ok(
              candidates.some((each) => isDeepStrictEqual(each, plain(task))),
              id,
            );
          }
          // It may have died again, in the writes of its recovery.
          for (const row of world.isOpen ? world.project.tasks.summaries() : []) {
            assert.deepEqual(plain(row), plain(summarize(world.stored(row.id)!)));
          }
          saved.clear();
        },
      };
    },
  },
  {
    name: 'An action fails only for a cause that can be told to the user',
    watch: () => ({
      onError(error) {
        assert.match(
          String(error),
          /^(Refusal|WriteFailed)|is unfinished|was interrupted|No answer came|The runner has died|could not start/,
        );
      },
    }),
  },
];

function taskIdIn(madeId = '') {
  return madeId.slice(0, 12);
}

/** A run starts by Run Now, or by the timer of a schedule that is active. */
function isCalledFor(sim: Sim, { origin }: Task) {
  if (origin?.kind !== 'run') return false;
  return origin.day
    ? sim.world.storedSchedule(origin.schedule)?.phase === 'active'
    : isClicking(sim, origin.schedule, 'run-now');
}

function principal(sim: Sim, conversation: FakeConversation): FakeConversation {
  const parent = sim.world.server.conversations.get(conversation.parent ?? '');
  return conversation.ref || !parent ? conversation : principal(sim, parent);
}

function plain(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value ?? null));
}
