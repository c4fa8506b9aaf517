// The entry point of the engine's bundle, which `loadEngine` in api/client.ts loads.

import { BriefLibrary } from '../adapters/store/briefs';
import type { EngineEntry } from '../api/client';
import { projectApi } from '../loop/project-api';
import { LocalProject } from './local-project';

export const openProject: EngineEntry['openProject'] = (options) =>
  projectApi(new LocalProject(options));

export const openBriefs: EngineEntry['openBriefs'] = (storage) => new BriefLibrary(storage);
