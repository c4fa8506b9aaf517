// A playbook as a repository's file gives it. A task stores its own copy.

export interface PlaybookDefinition {
  id: string;
  name: string;
  purpose: string;
  /** For the coordinator. */
  guidance: string;
  roles: RoleDefinition[];
  /** What the coordinator writes, and the user approves before any step may write. */
  approval?: { question: string; fields: FieldDefinition[] };
}

export interface RoleDefinition {
  name: string;
  guidance: string;
  writes: boolean;
  /** Ready does not need a step of it. */
  optional: boolean;
  fields: FieldDefinition[];
  gates: Gates;
}

export interface FieldDefinition {
  name: string;
  type: 'text' | 'list' | 'command';
  description?: string;
  oneOf?: string[];
  optional: boolean;
}

export interface Gates {
  /** Roles. */
  after: string[];
  continues?: string;
  fresh: boolean;
  afterLastChange: boolean;
  verifies: boolean;
  /** Fields that hold commands. One that is in both must have failed first. */
  seenToFail: string[];
  seenToPass: string[];
}
