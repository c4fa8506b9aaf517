import type { ShownStepState, TaskState } from '../engine/api/views';

export type Tone = 'neutral' | 'active' | 'good' | 'attention' | 'bad';

/** A codicon and a colour. Each state has a shape of its own, so colour is never the only sign. */
export interface Look {
  icon: string;
  tone: Tone;
}

export const taskLooks: Record<TaskState, Look> = {
  prepared: { icon: 'circle-large-outline', tone: 'neutral' },
  working: { icon: 'sync~spin', tone: 'active' },
  checking: { icon: 'beaker', tone: 'active' },
  'needs-decision': { icon: 'question', tone: 'attention' },
  ready: { icon: 'pass-filled', tone: 'good' },
  paused: { icon: 'debug-pause', tone: 'neutral' },
  interrupted: { icon: 'debug-disconnect', tone: 'attention' },
  stopped: { icon: 'stop-circle', tone: 'neutral' },
};

export const warningLook: Look = { icon: 'warning', tone: 'attention' };

export const stepLooks: Record<ShownStepState, Look> = {
  waiting: { icon: 'circle-large-outline', tone: 'neutral' },
  queued: { icon: 'watch', tone: 'neutral' },
  running: { icon: 'sync~spin', tone: 'active' },
  completed: { icon: 'check', tone: 'good' },
  failed: { icon: 'error', tone: 'bad' },
  blocked: { icon: 'warning', tone: 'attention' },
  interrupted: { icon: 'debug-pause', tone: 'neutral' },
  'needs-you': { icon: 'question', tone: 'attention' },
  retired: { icon: 'circle-slash', tone: 'neutral' },
  skipped: { icon: 'debug-step-over', tone: 'neutral' },
  unfinished: { icon: 'stop-circle', tone: 'neutral' },
};

export const toneColors: Record<Tone, string> = {
  neutral: 'descriptionForeground',
  active: 'charts.blue',
  good: 'charts.green',
  attention: 'list.warningForeground',
  bad: 'list.errorForeground',
};
