// Makes a playbook of a repository's definition, from the gates that the built-in ones use.

import { paragraphs } from '../../base/prose';
import { type Playbook, type Role, verifier } from '../../model/playbook';
import type { PlaybookDefinition, RoleDefinition } from '../../model/playbook-definition';
import type { Task } from '../../model/task';
import { plain, section } from '../../reports/markdown';
import { approvalGates, approvedAt, askForApproval, mustBeApproved } from '../approval';
import {
  artifactsOf,
  mustChangeNothing,
  mustFail,
  mustFailThenPass,
  mustHaveCompleted,
  mustHaveSeenLastChange,
  mustPass,
} from '../gates';
import { revisionBy } from '../reviser';
import { type Fields, renderFields, schemaOf } from './fields';
import { approvedProposal, dutyOf, guidanceOf } from './prompts';

const noun = 'proposal';

export function playbookFrom(definition: PlaybookDefinition): Playbook {
  const { id, name, purpose, approval } = definition;
  const context = approval && (({ charter }: Task) => approvedProposal(charter?.value));
  const own = definition.roles.map((each) => ({ ...each, role: { ...roleFrom(each), context } }));
  const rolesWhere = (holds: (each: RoleDefinition) => boolean): Role[] =>
    own.filter(holds).map(({ role }) => role);
  // The closing rules can ask for a verifier, whatever the file says.
  const verifiers = rolesWhere(({ gates }) => gates.verifies);
  const roles = [...rolesWhere(() => true), ...(verifiers.length > 0 ? [] : [verifier])];
  const last = rolesWhere(({ gates }) => gates.afterLastChange);
  const [writer] = rolesWhere(({ writes }) => writes);

  return {
    id,
    name,
    purpose,
    definition,
    roles,
    guidance: guidanceOf(definition, verifiers.length === 0),
    ...(writer
      ? { revision: revisionBy(writer, last.at(-1) ?? verifiers[0] ?? verifier, context) }
      : { changesNothing: () => true }),
    ...(approval && {
      ...approvalGates(noun),
      charter: {
        schema: schemaOf(approval.fields),
        adopt: (value, task) =>
          askForApproval(noun, task, {
            question: approval.question,
            why: renderFields(approval.fields, value as Fields),
            next: 'The work starts.',
          }),
      },
    }),
    closingProblems: (input) => [
      ...(approval ? mustBeApproved(noun, input.task) : []),
      ...mustHaveCompleted(
        rolesWhere(({ optional }) => !optional),
        input,
      ),
      ...last.flatMap((role) => mustHaveSeenLastChange(role, input)),
      ...(writer ? [] : mustChangeNothing(input)),
    ],
    outcome: (task) =>
      paragraphs(proposalIn(task, definition), ...roles.map((role) => resultsOf(task, role))),
  };
}

function roleFrom(definition: RoleDefinition): Role<Fields> {
  const { name, writes, fields, gates } = definition;
  const { after, continues, fresh, verifies, seenToFail, seenToPass } = gates;
  const commandsIn = (value: Fields, names: string[]): string[] =>
    names.flatMap((each) => value[each] ?? []);
  return {
    name,
    duty: dutyOf(definition),
    writes,
    after,
    conversation: continues ? { continues } : fresh ? 'fresh' : undefined,
    verifies: verifies || undefined,
    artifact:
      fields.length === 0
        ? undefined
        : {
            schema: schemaOf(fields),
            checks: (value) => commandsIn(value, seenToPass),
            problems: (value, input) =>
              fields.flatMap((field) =>
                commandsIn(value, [field.name]).flatMap((command) => {
                  const [fails, passes] = [seenToFail, seenToPass].map((gate) =>
                    gate.includes(field.name),
                  );
                  if (fails && passes) return mustFailThenPass(command, name, input);
                  return fails ? mustFail(command, input) : passes ? mustPass(command, input) : [];
                }),
              ),
            render: (value) => renderFields(fields, value, gates),
          },
  };
}

function proposalIn(task: Task, { approval }: PlaybookDefinition): string {
  if (!approval || !task.charter) return '';
  return section(
    `Proposal, ${approvedAt(task) === undefined ? 'not approved' : 'approved by you'}`,
    renderFields(approval.fields, task.charter.value as Fields),
  );
}

function resultsOf(task: Task, role: Role): string {
  return paragraphs(
    ...(role.artifact ? artifactsOf(task, role) : []).map(({ step, value }) =>
      section(plain(`${step.title} (${role.name})`), role.artifact?.render(value, task) ?? ''),
    ),
  );
}
