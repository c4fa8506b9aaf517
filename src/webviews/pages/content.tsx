import type { ComponentChildren, VNode } from 'preact';
import type { Quote } from '../../engine/api/views';
import type { Look } from '../../providers/icons';
import type { Html } from '../html';
import type { PageAction } from '../navigation';
import { Button, Icon, Problem } from './controls';

export function Markdown({
  content,
  onFile,
}: {
  content: Html;
  onFile?: (file: string) => unknown;
}): VNode {
  const onClick = (event: MouseEvent): void => {
    const file = (event.target as Element).closest('a')?.dataset.file;
    if (file === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    onFile?.(file);
  };
  return (
    <div class="markdown" onClick={onClick} dangerouslySetInnerHTML={{ __html: content.html }} />
  );
}

export function Status({ look, children }: { look: Look; children: ComponentChildren }): VNode {
  return (
    <span class={`status tone-${look.tone}`}>
      <Icon name={look.icon} />
      {children}
    </span>
  );
}

export function Notice(props: { icon?: string; children: ComponentChildren }): VNode {
  return (
    <div class="notice" role="status">
      <Icon name={props.icon ?? 'warning'} />
      <div>{props.children}</div>
    </div>
  );
}

/** A failure whose first paragraph may be followed by what a program printed. */
export function Failed({ text = '' }: { text?: string }): VNode {
  const [message, ...output] = text.split('\n\n');
  return (
    <>
      <Problem text={message} />
      {output.length > 0 && <pre tabIndex={0}>{output.join('\n\n')}</pre>}
    </>
  );
}

/** With `leads`, the first action is the one that the user most likely wants, and stands out. */
export function ActionButtons({
  actions,
  leads = true,
  onRun,
}: {
  actions: PageAction[];
  leads?: boolean;
  onRun: (command: string) => unknown;
}): VNode {
  return (
    <>
      {actions.map(({ command, label, icon }, index) => (
        <Button
          key={command}
          icon={icon}
          primary={leads && index === 0}
          onClick={() => onRun(command)}
        >
          {label}
        </Button>
      ))}
    </>
  );
}

export function Link({
  onClick,
  children,
}: {
  onClick: () => unknown;
  children: ComponentChildren;
}): VNode {
  return (
    <button type="button" class="link" onClick={onClick}>
      {children}
    </button>
  );
}

export const submitKey = `${navigator.userAgent.includes('Mac') ? '⌘' : 'Ctrl'}+Enter`;

export function onSubmitKey(submit: () => unknown): (event: KeyboardEvent) => void {
  return (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    submit();
  };
}

/** Text that the user did not write. `children` go beside its source. */
export function Quoted({ quote, children }: { quote: Quote; children?: VNode }): VNode {
  return (
    <figure class="quote">
      <figcaption class="list-row">
        <span class="hint">From {quote.source}. The models are told to treat it as data.</span>
        {children}
      </figcaption>
      <pre tabIndex={0}>{quote.text}</pre>
    </figure>
  );
}

export function when(at: number): string {
  return new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
}
