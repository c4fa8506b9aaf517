import type { Commands, Services } from './registry';

export function otherProjectCommands({ workspace, pages, errands }: Services): Commands {
  return {
    showAway: () => pages.away.open({ left: workspace.allProjects.noteVisit(Date.now()) }),
    openProject: ({ directory, task, schedule }) =>
      directory &&
      errands.run({
        directory,
        command: task ? 'openOverview' : schedule ? 'openSchedule' : 'tasks.focus',
        target: { task, schedule },
      }),
  };
}
