import type * as vscode from 'vscode';
import type { Workspace } from '../providers/workspace';
import { answerPage, type AnswerParams } from './answer';
import { awayPage, type AwayParams, type AwayParts } from './away';
import { commitPage, type CommitParams } from './commit';
import { defaultsPage, type DefaultsParams } from './defaults';
import { documentPage, type DocumentParams } from './document';
import { formPage, type FormParams } from './form';
import { overviewPage, type OverviewParams } from './overview';
import { Panels } from './panels';
import { pullPage, type PullParams } from './pull';
import { transcriptPage, type TranscriptParams } from './transcript';
import { usagePage, type UsageParams } from './usage';

export type Pages = {
  answer: Panels<AnswerParams>;
  away: Panels<AwayParams>;
  commit: Panels<CommitParams>;
  defaults: Panels<DefaultsParams>;
  document: Panels<DocumentParams>;
  form: Panels<FormParams>;
  overview: Panels<OverviewParams>;
  pull: Panels<PullParams>;
  transcript: Panels<TranscriptParams>;
  usage: Panels<UsageParams>;
};

export function createPages(extensionUri: vscode.Uri, parts: AwayParts): Pages {
  const { workspace } = parts;
  const host = { extensionUri, zone: workspace.zone };
  return {
    answer: new Panels<AnswerParams>(host, answerPage(workspace)),
    away: new Panels(host, awayPage(parts)),
    commit: new Panels(host, commitPage(workspace)),
    defaults: new Panels(host, defaultsPage(workspace)),
    document: new Panels(host, documentPage(workspace)),
    form: new Panels(host, formPage(workspace)),
    overview: new Panels(host, overviewPage(workspace)),
    pull: new Panels(host, pullPage(workspace)),
    transcript: new Panels<TranscriptParams>(host, transcriptPage(workspace)),
    usage: new Panels(host, usagePage(workspace)),
  };
}

/** Wherever it was deleted. A form stays, since it holds the user's text. */
export function closeTabsOfDeleted(pages: Pages, workspace: Workspace): vscode.Disposable {
  const { overview, document, transcript, answer, commit, pull } = pages;
  return workspace.onDidChange((change) => {
    if (change.kind !== 'task' || workspace.findFolderOf(change.id)) return;
    for (const panels of [overview, document, transcript, answer, commit, pull])
      panels.close(({ task }) => task === change.id);
  });
}
