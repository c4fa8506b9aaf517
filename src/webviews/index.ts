import type * as vscode from 'vscode';
import type { Workspace } from '../providers/workspace';
import { answerPage, type AnswerParams } from './answer';
import { defaultsPage, type DefaultsParams } from './defaults';
import { documentPage, type DocumentParams } from './document';
import { formPage, type FormParams } from './form';
import { overviewPage, type OverviewParams } from './overview';
import { Panels } from './panels';

export type Pages = {
  answer: Panels<AnswerParams>;
  defaults: Panels<DefaultsParams>;
  document: Panels<DocumentParams>;
  form: Panels<FormParams>;
  overview: Panels<OverviewParams>;
};

export function createPages(extensionUri: vscode.Uri, workspace: Workspace): Pages {
  return {
    answer: new Panels(extensionUri, answerPage(workspace)),
    defaults: new Panels(extensionUri, defaultsPage(workspace)),
    document: new Panels(extensionUri, documentPage(workspace)),
    form: new Panels(extensionUri, formPage(workspace)),
    overview: new Panels(extensionUri, overviewPage(workspace)),
  };
}
