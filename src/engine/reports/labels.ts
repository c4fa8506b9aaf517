import type { StepStanding, TaskState } from '../tasks/state';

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

export const stepLabels: Record<StepStanding, string> = {
  waiting: 'Waiting',
  queued: 'Queued',
  running: 'Running',
  completed: 'Completed',
  failed: 'Failed',
  blocked: 'Blocked',
  interrupted: 'Interrupted',
  'needs-you': 'Needs you',
  retired: 'Retired',
};
