import { choosePlaybook, type Playbook, type TaskWithPlaybook } from '../model/playbook';
import type { Task } from '../model/task';
import { compare } from './compare';
import { debug } from './debug';
import { deliver } from './deliver';
import { explore } from './explore';
import { flexible } from './flexible';

/** The first is the default. */
export const playbooks: Playbook[] = [flexible, debug, explore, deliver, compare];

export function playbookNamed(name?: string): Playbook {
  return choosePlaybook(playbooks, name);
}

export function playbookOf({ setup }: Task): Playbook {
  return playbookNamed(setup.playbook);
}

export function withPlaybook(task: Task): TaskWithPlaybook {
  return { task, playbook: playbookOf(task) };
}
