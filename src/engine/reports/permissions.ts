import type { PermissionRequest } from '../model/runtime';

export function alwaysMeans({ action, always }: PermissionRequest): string {
  return `“Always” allows ${action} for ${always.patterns.join(', ') || 'the same request'} without asking, ${always.reach}.`;
}

export function alwaysLabel({ always }: PermissionRequest): string {
  return always.stored ? 'Always, stored for this project' : 'Always';
}
