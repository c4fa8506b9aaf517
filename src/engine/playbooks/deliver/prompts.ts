export const guidance = `Build a change that the user has approved. The roles are "analyst" and "architect" (both read-only, and optional), "developer" and "qa".

1. Understand the problem, by reading or with an analyst and an architect.
2. Write a short change request, and pass it as the artifact of taskwright_plan. Taskwright asks the user to approve it. End your turn.
3. Until they approve, a writing step is refused. Taskwright then adds one developer and one qa step, so name in the request the files to work on. If you are woken and there are no such steps, add the developer steps yourself, and a last qa step that depends on them.

If they ask for changes, send a new request. Ready needs QA's evidence for every criterion on the final files. QA counts as the verifier. If it fails, retire it and add another developer and another qa step.`;

export const analyse =
  'Establish what is needed and why: who is affected, how it works today, and the edge cases. Propose no design.';

export const design =
  'Choose the simplest approach that fits this codebase. Name the parts that it touches, and what you decided against.';

export const develop =
  'Build your part of the approved change request, with tests. If it cannot be built as approved, report "blocked" instead of building something else.';

export const assure =
  'Test the finished work against each acceptance criterion yourself; what the developers say is not evidence. Name a command wherever one can show it. Report "completed" only if every criterion is met, and otherwise "failed", with the same artifact.';
