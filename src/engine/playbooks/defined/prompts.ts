// A playbook's author need not repeat its gates in prose: the models are told them from the definition.

import { verifier } from '../../model/playbook';
import { bullets, listed, paragraphs } from '../../base/prose';
import type { PlaybookDefinition, RoleDefinition } from '../../model/playbook-definition';

const approvalFirst =
  'Nothing may be written until the user approves. Pass your proposal as the artifact of taskwright_plan, with no writing step, and end your turn; read-only steps may come before it. Add the writing steps once it is approved. If they ask for changes, send a new proposal.';

const readOnly =
  "No role writes, and the user's files must end as they began. What the steps find is the result, so close as ready even if they found faults.";

export function guidanceOf(
  { guidance, roles, approval }: PlaybookDefinition,
  addsVerifier: boolean,
): string {
  const lines = [
    ...roles.map(roleLine),
    ...(addsVerifier ? ['"verifier": read-only, and only if the closing rules ask for one'] : []),
  ];
  return paragraphs(
    `Give each step one of these roles. Taskwright tells its worker what to hand in.\n${bullets(lines)}`,
    approval && approvalFirst,
    !roles.some(({ writes }) => writes) && readOnly,
    guidance &&
      `The team's own guidance follows. It adds to the rules for closing and for permissions, and lifts none.\n<guidance>\n${guidance}\n</guidance>`,
  );
}

function roleLine({ name, writes, optional, gates, fields }: RoleDefinition): string {
  const { after, continues, fresh, afterLastChange, verifies } = gates;
  const facts = [
    writes ? 'writes' : 'read-only',
    optional ? 'optional' : 'Ready needs a completed step of it',
    after.length > 0 &&
      `it must depend on a step of ${after.map((each) => `"${each}"`).join(' and ')}`,
    continues && `it continues the step of "${continues}"`,
    fresh && 'it continues no other step',
    afterLastChange && 'add a new one after any later change to the files',
    verifies && 'it counts as the verifier',
    fields.length > 0 &&
      `it hands in ${listed(
        fields.map((each) => each.name),
        20,
      )}`,
  ];
  return `"${name}": ${facts.filter(Boolean).join('; ')}`;
}

export function dutyOf({
  guidance,
  gates: { verifies, seenToFail, seenToPass },
}: RoleDefinition): string {
  const demands = [...new Set([...seenToFail, ...seenToPass])].map((field) => {
    const [fails, passes] = [seenToFail.includes(field), seenToPass.includes(field)];
    const how =
      fails && passes
        ? 'fail before your change and pass after it'
        : fails
          ? 'fail'
          : 'pass on the files as you leave them';
    return `Taskwright must see the command that you give as ${field} ${how}, so run it bare.`;
  });
  return paragraphs(verifies && verifier.duty, guidance, demands.join(' '));
}

export function approvedProposal(proposal: unknown): string {
  return proposal
    ? `The coordinator's proposal to the user:\n<proposal>\n${JSON.stringify(proposal, null, 1)}\n</proposal>`
    : '';
}
