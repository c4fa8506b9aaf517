import type { Playbook, Role } from '../model/playbook';
import { revise, revisionGuidance } from '../prompts/rounds';

/** For a playbook whose own writers have gates that a later round could not meet. `writer` lends its model. */
export function revisionBy(
  writer: Role,
  verifier: Role,
  context: Role['context'],
): Playbook['revision'] {
  return {
    role: { name: 'reviser', duty: revise, writes: true, standIn: writer.name, context },
    guidance: revisionGuidance(verifier.name),
  };
}
