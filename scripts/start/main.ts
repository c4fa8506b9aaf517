import { interrupted } from '../../dev/interrupt';
import { findDesktop, openInBrowser, openOnDesktop } from './editors';
import { ownProject, sampleProject } from './projects';

/** Opens the user's folder, or else the sample, and returns once the editor has closed. */
export async function start(folder?: string) {
  const project = folder ? ownProject(folder) : await sampleProject();
  try {
    const code = findDesktop();
    await (code ? openOnDesktop(code, project) : openInBrowser(project));
  } catch (error) {
    // Ctrl+C also reaches a program that was half-way through starting.
    if (!interrupted.aborted) throw error;
  } finally {
    await project.dispose?.();
  }
}
