import type { Charter } from '../../playbooks/playbook';
import { withdrawDecisions } from '../decisions';
import type { Task } from '../task';
import type { Transaction } from '../transaction';
import { parseArguments } from './arguments';

export function adoptCharter(tx: Transaction, charter: Charter<unknown>, input: unknown): void {
  const value = parseArguments(charter.schema, input, 'The artifact');
  // A model that repeats itself must not undo an approval, or ask for it twice.
  const repeated = JSON.stringify(value) === JSON.stringify(tx.task.charter?.value);
  if (repeated && !wasTurnedDown(tx.task)) return;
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

/** The first option of an approval is the one that grants it. */
function wasTurnedDown({ charter, decisions }: Task): boolean {
  const { standing, options = [] } = decisions.find(({ id }) => id === charter?.approval) ?? {};
  return standing?.kind === 'settled' && standing.choice !== options[0]?.label;
}
