import type * as vscode from 'vscode';
import type { Workspace } from '../providers/workspace';
import { answerPage, type AnswerParams } from './answer';
import { commitPage, type CommitParams } from './commit';
import { defaultsPage, type DefaultsParams } from './defaults';
import { documentPage, type DocumentParams } from './document';
import { formPage, type FormParams } from './form';
import { overviewPage, type OverviewParams } from './overview';
import { Panels } from './panels';
import { pullPage, type PullParams } from './pull';

export type Pages = {
  answer: Panels<AnswerParams>;
  commit: Panels<CommitParams>;
  defaults: Panels<DefaultsParams>;
  document: Panels<DocumentParams>;
  form: Panels<FormParams>;
  overview: Panels<OverviewParams>;
  pull: Panels<PullParams>;
};

export function createPages(extensionUri: vscode.Uri, workspace: Workspace): Pages {
  return {
    answer: new Panels(extensionUri, answerPage(workspace)),
    commit: new Panels(extensionUri, commitPage(workspace)),
    defaults: new Panels(extensionUri, defaultsPage(workspace)),
    document: new Panels(extensionUri, documentPage(workspace)),
    form: new Panels(extensionUri, formPage(workspace)),
    overview: new Panels(extensionUri, overviewPage(workspace)),
    pull: new Panels(extensionUri, pullPage(workspace)),
  };
}
