/** One kind of task. It guides the coordinator and narrows what passes; it never widens permissions. */
export interface Playbook {
  id: string;
  name: string;
  /** One line for the form. */
  purpose: string;
  roles: Role[];
  /** Whether the coordinator may make up roles of its own. */
  freeRoles?: true;
}

export interface Role {
  name: string;
  /** Whose agent and model it takes when none was chosen for it. Without this, the worker's. */
  standIn?: string | null;
}

export const verifier: Role = { name: 'verifier' };
