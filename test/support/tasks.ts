import type { Decision, Task } from '../../src/engine/model/task';
import { withPlaybook } from '../../src/engine/playbooks';
import { reportOf } from '../../src/engine/reports/report';

export const reportFor = (task: Task) => reportOf(withPlaybook(task));

/** The id of the option that a user would pick by this label. It is empty if none is offered. */
export const optionLabelled = (decision: Decision | undefined, label: string) =>
  decision?.options.find((option) => option.label === label)?.id ?? '';
