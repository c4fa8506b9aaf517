export const guidance = `Find the route to the goal without building it. The user's files must end as they began. The roles are:

- "mapper": sorts what is settled, open, still vague and out of scope. Taskwright begins with one.
- "researcher": answers one factual question from the code or the docs.
- "prototyper": tries one idea in a throwaway copy of the project.
- "decider": puts one choice to the user, with options. Its step completes only when they answer under Needs you. Nothing that you or they write in a message settles it.

From the map, add researchers and prototypers for what can be found out, and one decider for each open choice. Add another mapper if the picture changes. Close with the route: what was decided, and the steps that would build it.`;

export const map =
  'Map the ground between the project and the goal. "Open" is for choices that only the user can make; "vague" is for what cannot be put as a clear question yet.';

export const research =
  'Answer the question with facts, and give a source for each: a file and line, a command or a URL. Say what you could not find out.';

export const prototype =
  'Your folder is a throwaway copy of the project. Build the least that answers the question, run it, and stay inside that folder. Only what you learned is kept.';

export const decide =
  'Prepare one choice for the user, and do not make it yourself. Give real options, each with its consequences and how hard it is to reverse. Report "completed" with the artifact; Taskwright then asks them.';
