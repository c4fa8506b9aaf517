import '@vscode/codicons/dist/codicon.css';
import '../../../media/styles/base.css';
import '../../../media/styles/forms.css';
import '../../../media/styles/groups.css';
import '../../../media/styles/live.css';
import '../../../media/styles/menu.css';
import '../../../media/styles/outcome.css';
import '../../../media/styles/overview.css';
import '../../../media/styles/timeline.css';
import '../../../media/styles/transcript.css';
import '../../../media/styles/usage.css';
import { type FunctionComponent, render } from 'preact';
import { AnswerPage } from './answer';
import { CommitPage } from './commit';
import { Problem } from './controls';
import { DefaultsPage } from './defaults';
import { DocumentPage } from './document';
import { FormPage } from './form';
import { connect } from './host';
import { OverviewPage } from './overview';
import { PullPage } from './pull';
import { TranscriptPage } from './transcript';
import { UsagePage } from './usage';

const pages: Record<string, FunctionComponent<{ model: never }>> = {
  answer: AnswerPage,
  commit: CommitPage,
  defaults: DefaultsPage,
  document: DocumentPage,
  form: FormPage,
  overview: OverviewPage,
  pull: PullPage,
  transcript: TranscriptPage,
  usage: UsagePage,
};

const root = document.querySelector('main');
const Page = pages[root?.dataset.page ?? ''];

if (root && Page) {
  // Preact takes over the shell's line only if it first renders the same.
  render(<p class="hint loading">Loading…</p>, root);
  // The benchmark reads these marks.
  performance.mark('asked');
  let model: object | undefined;
  let subject: string | undefined;
  connect((message) => {
    if (message.kind === 'patch' && !model) return;
    if (message.kind === 'patch') model = { ...model, ...message.patch };
    else model = message.kind === 'model' ? (message.model as object) : undefined;
    if (message.kind === 'model' && message.subject !== subject) {
      if (subject !== undefined) window.scrollTo(0, 0);
      subject = message.subject;
      requestAnimationFrame(() => setTimeout(() => performance.mark('drawn')));
    }
    render(
      message.kind !== 'broken' ? (
        <Page key={subject} model={model as never} />
      ) : (
        <>
          <h1>This page cannot be shown</h1>
          <Problem text={message.message} />
        </>
      ),
      root,
    );
  });
}
