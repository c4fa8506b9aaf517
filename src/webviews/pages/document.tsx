import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { DocumentCalls, DocumentModel } from '../document';
import { ActionButtons, Markdown } from './content';
import { Button, Problem } from './controls';
import { useHost } from './host';

export function DocumentPage({ model }: { model: DocumentModel }): VNode {
  const { call, failure } = useHost<DocumentCalls>();
  const [copied, setCopied] = useState<string>();
  const copy = (): Promise<void> => call('copy').then(() => setCopied(model.body.html));
  return (
    <>
      <div class="actions toolbar">
        <ActionButtons actions={model.actions} onRun={(command) => call('run', command)} />
        <Button icon={copied === model.body.html ? 'check' : 'copy'} onClick={copy}>
          Copy Markdown
        </Button>
        <Button icon="save" onClick={() => call('save')}>
          Save As…
        </Button>
      </div>
      <Problem text={failure?.message} />
      <Markdown content={model.body} onFile={(file) => call('openFile', file)} />
    </>
  );
}
