import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { shorten } from '../../engine/api/text';
import type { ToolLine } from '../../engine/api/views';
import type { Line } from '../transcript';
import { Link, Markdown } from './content';
import { Icon, Problem } from './controls';
import { Todos } from './live';

interface Props {
  line: Line;
  onFile: (file: string) => unknown;
}

const icons: Record<ToolLine['does'], string> = {
  run: 'terminal',
  edit: 'edit',
  read: 'file',
  search: 'search',
  fetch: 'globe',
  delegate: 'organization',
  plan: 'checklist',
  other: 'tools',
};

export function TranscriptLine({ line, onFile }: Props): VNode {
  switch (line.kind) {
    case 'prompt':
      return (
        <Folded icon="note" label={`Taskwright: ${shorten(line.text.slice(0, 400), 70)}`}>
          <pre>{line.text}</pre>
        </Folded>
      );
    case 'said':
      return (
        <div class="said">
          <p class="hint">
            {line.by}
            {line.attachments.length > 0 && `, with ${line.attachments.join(', ')}`}
          </p>
          <p class="text">{line.text}</p>
        </div>
      );
    case 'reply':
      return <Markdown content={line.html ?? { html: '' }} onFile={onFile} />;
    case 'error':
      return <Problem text={line.text} />;
    case 'tool':
      return <Tool line={line} onFile={onFile} />;
  }
}

function Tool({ line, onFile }: Props & { line: ToolLine }): VNode {
  const { does, verb, subject, status, exit, input, output, diff, todos, opens } = line;
  const failed = status === 'failed' || Boolean(exit);
  const icon = status === 'running' ? 'loading~spin' : failed ? 'error' : icons[does];
  const outcome = status === 'failed' ? 'failed' : exit !== undefined && `exit ${exit}`;
  const beside = (
    <>
      {opens && <Link onClick={() => onFile(subject)}>{subject}</Link>}
      {outcome && <span class="hint">· {outcome}</span>}
    </>
  );
  const label = (
    <>
      {verb} {subject && !opens && <code>{shorten(subject.slice(0, 400), 200)}</code>}
    </>
  );
  return (
    <Folded {...{ icon, label, beside, failed }} name={opens ? `${verb} ${subject}` : undefined}>
      {input && <pre tabIndex={0}>{input}</pre>}
      {diff && <Diff text={diff} />}
      {todos && <Todos todos={todos} />}
      {(output.trim() || does === 'run') && (
        <pre tabIndex={0}>
          {does === 'run' && <strong>{`$ ${subject}\n`}</strong>}
          <span>{output.trimEnd() || 'No output.'}</span>
        </pre>
      )}
    </Folded>
  );
}

/** One line that opens. What is inside is drawn only then. */
function Folded(props: {
  icon: string;
  label: ComponentChildren;
  /** For screen readers, where the label is completed by what is beside it. */
  name?: string;
  beside?: VNode;
  failed?: boolean;
  children: ComponentChildren;
}): VNode {
  const { icon, label, name, beside, failed, children } = props;
  const [isOpen, setOpen] = useState(false);
  return (
    <div class="folded">
      <div class="folded-line">
        <button
          type="button"
          aria-label={name}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
          <span class={failed ? 'tone-bad' : undefined}>
            <Icon name={icon} /> {label}
          </span>
        </button>
        {beside}
      </div>
      {isOpen && <div class="folded-body">{children}</div>}
    </div>
  );
}

const diffClasses: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'place' };

function Diff({ text }: { text: string }): VNode {
  return (
    <pre class="diff" tabIndex={0}>
      {text.split('\n').map((line, index) => (
        <span key={index} class={diffClasses[line[0] ?? '']}>
          {line || ' '}
        </span>
      ))}
    </pre>
  );
}
