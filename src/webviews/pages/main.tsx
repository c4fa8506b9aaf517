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
import '../../../media/styles/away.css';
import { type FunctionComponent, render } from 'preact';
import { AnswerPage } from './answer';
import { AwayPage } from './away';
import { CommitPage } from './commit';
import { Problem } from './controls';
import { DefaultsPage } from './defaults';
import { DocumentPage } from './document';
import { FormPage } from './form';
import { connect } from './host';
import { OverviewPage } from './overview';
import { PullPage } from './pull';
import { Restricted } from './restricted';
import { TranscriptPage } from './transcript';
import { UsagePage } from './usage';

const pages: Record<string, FunctionComponent<{ model: never }>> = {
  answer: AnswerPage,
  away: AwayPage,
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
  connect((shown) => {
    if (shown.isNew) {
      window.scrollTo(0, 0);
      requestAnimationFrame(() => setTimeout(() => performance.mark('drawn')));
    }
    render(
      <>
        {shown.isRestricted && <Restricted />}
        {'model' in shown ? (
          <Page key={shown.subject} model={shown.model as never} />
        ) : (
          <>
            <h1>This page cannot be shown</h1>
            <Problem text={shown.problem} />
          </>
        )}
      </>,
      root,
    );
  });
}
