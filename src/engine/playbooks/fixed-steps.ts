import type { Role } from '../model/playbook';
import type { StepSpec } from '../model/task';

type Particulars = Pick<StepSpec, 'key' | 'title' | 'instructions'> & Partial<StepSpec>;

export function fixedStep({ name, writes = true }: Role, particulars: Particulars): StepSpec {
  return { role: name, writes, dependsOn: [], checkpoint: false, ...particulars };
}
