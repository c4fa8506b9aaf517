// What the engine has answered in the user's place, in a task that runs unattended.

interface Answered {
  id: string;
  /** The step that asked. Absent for the coordinator outside a step. */
  step?: string;
  /** How many rounds the task had had. */
  round: number;
  at: number;
}

/** A permission that the user's rules would have asked about. */
export interface Denial extends Answered {
  action: string;
  targets: string[];
  /** The whole command line, of which the targets are parts. */
  command?: string;
  /** The user has allowed it since. */
  isAllowed?: true;
}

/** A question for which the model was told to take the safest reading. */
export interface Assumption extends Answered {
  question: string;
}

export function denialText({ action, targets, command }: Denial): string {
  const asked = targets.join(', ');
  if (command === undefined) return `${action}: ${asked}`;
  // A command may also ask for a folder outside the project, which it need not name.
  return targets.every((target) => command.includes(target))
    ? `${action}: ${command}`
    : `${action}: ${asked}, for ${command}`;
}
