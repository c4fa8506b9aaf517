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
import { usagePage, type UsageParams } from './usage';

export type Pages = {
  answer: Panels<AnswerParams>;
  commit: Panels<CommitParams>;
  defaults: Panels<DefaultsParams>;
  document: Panels<DocumentParams>;
  form: Panels<FormParams>;
  overview: Panels<OverviewParams>;
  pull: Panels<PullParams>;
  usage: Panels<UsageParams>;
};

export function createPages(extensionUri: vscode.Uri, workspace: Workspace): Pages {
  const host = { extensionUri, zone: workspace.zone };
  return {
    answer: new Panels(host, answerPage(workspace)),
    commit: new Panels(host, commitPage(workspace)),
    defaults: new Panels(host, defaultsPage(workspace)),
    document: new Panels(host, documentPage(workspace)),
    form: new Panels(host, formPage(workspace)),
    overview: new Panels(host, overviewPage(workspace)),
    pull: new Panels(host, pullPage(workspace)),
    usage: new Panels(host, usagePage(workspace)),
  };
}
