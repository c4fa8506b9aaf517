import type { Charter } from '../../playbooks/playbook';
import { withdrawDecisions } from '../decisions';
import type { Transaction } from '../transaction';
import { parseArguments } from './arguments';

export function adoptCharter(tx: Transaction, charter: Charter<unknown>, input: unknown): void {
  const value = parseArguments(charter.schema, input, 'The artifact');
  // A model that repeats itself must not undo an approval, or ask for it twice.
  if (JSON.stringify(value) === JSON.stringify(tx.task.charter?.value)) return;
  const { approval, steps } = charter.adopt(value, tx.task);
  withdrawDecisions(tx, ({ id }) => id === tx.task.charter?.approval);
  const decision = approval && {
    id: tx.newId(),
    asker: { kind: 'coordinator' } as const,
    ...approval,
  };
  if (decision) tx.emit({ type: 'decision-raised', decision });
  tx.emit({ type: 'charter-set', charter: { value, approval: decision?.id } });
  if (steps) tx.emit({ type: 'steps-added', steps });
  tx.noteProgress();
}
