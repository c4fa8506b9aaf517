import type { StepState, TaskState } from '../tasks/state';

export const taskStateLabels: Record<TaskState, string> = {
  prepared: 'Prepared',
  working: 'Working',
  checking: 'Checking',
  'needs-decision': 'Needs your decision',
  ready: 'Ready',
  paused: 'Paused',
  interrupted: 'Interrupted',
  stopped: 'Stopped',
};

export const stepStateLabels: Record<StepState, string> = {
  waiting: 'Waiting',
  queued: 'Queued',
  running: 'Running',
  completed: 'Completed',
  failed: 'Failed',
  blocked: 'Blocked',
  retired: 'Retired',
};
