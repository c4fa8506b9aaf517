// A text field into which files can be pasted, dropped or mentioned with @.
import type { ComponentProps, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { limits } from '../../engine/api/drafts';
import type { AttachingCalls } from '../attaching';
import { Link } from './content';
import { Button, Icon, Problem, TextField } from './controls';
import { useHost } from './host';

export interface Written {
  text: string;
  /** Paths. */
  attachments: string[];
}

interface Props extends Omit<ComponentProps<typeof TextField>, 'value' | 'onChange'> {
  written: Written;
  /** A pasted file arrives after a wait, in which the user may have typed on. */
  onChange: (change: (current: Written) => Partial<Written>) => void;
  folder?: string;
  attachmentError?: string;
}

export function AttachingField({
  written,
  onChange,
  folder,
  attachmentError,
  ...field
}: Props): VNode {
  const { call, failure } = useHost<AttachingCalls>();
  const [refusal, setRefusal] = useState<string>();
  const frame = useRef<HTMLDivElement>(null);
  const { text, attachments } = written;
  const add = (files: string[] = []): void =>
    onChange((current) => ({ attachments: [...new Set([...current.attachments, ...files])] }));

  const take = async (files: File[]): Promise<void> => {
    const problem = problemWith(files, attachments.length);
    setRefusal(problem);
    for (const file of problem ? [] : files) {
      const base64 = await base64Of(file).catch(() => setRefusal(`${file.name} cannot be read.`));
      const kept =
        typeof base64 === 'string' && (await call('keepPasted', { name: file.name, base64 }));
      if (kept) add([kept]);
    }
  };
  const onPaste = (event: ClipboardEvent): void => {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // A spreadsheet's cells come with a picture of themselves.
    if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
    event.preventDefault();
    void take([...files]);
  };
  const onDrop = (event: DragEvent): void => {
    const files = [...(event.dataTransfer?.files ?? [])];
    const addresses = event.dataTransfer
      ?.getData('text/uri-list')
      .match(/^(file|vscode-remote):.*/gm);
    if (files.length === 0 && !addresses) return;
    event.preventDefault();
    event.stopPropagation();
    void (addresses ? call('locateDropped', addresses).then(add) : take(files));
  };
  const onDragOver = (event: DragEvent): void => {
    event.preventDefault();
    event.stopPropagation();
  };

  const textArea = (): HTMLTextAreaElement | null | undefined =>
    frame.current?.querySelector('vscode-text-area')?.shadowRoot?.querySelector('textarea');
  const remove = (file: string): void => {
    onChange(() => ({ attachments: attachments.filter((each) => each !== file) }));
    textArea()?.focus();
  };
  const mention = async (at: number): Promise<void> => {
    const { text: name = '', file } = (await call('mentionFile', folder)) ?? {};
    const inserted = file ? `${name} ` : name;
    onChange((current) => ({
      text: current.text.slice(0, at) + inserted + current.text.slice(at),
    }));
    add(file ? [file] : []);
    const area = textArea();
    setTimeout(() => {
      area?.focus();
      area?.setSelectionRange(at + inserted.length, at + inserted.length);
    }, 50);
  };
  const type = (next: string): void => {
    onChange(() => ({ text: next }));
    const at = mentionBegun(text, next);
    if (at !== undefined) void mention(at);
  };

  return (
    <div class="attaching" ref={frame} onPaste={onPaste} onDrop={onDrop} onDragOver={onDragOver}>
      <TextField {...field} value={text} onChange={type} />
      <div class="attachments">
        {attachments.map((file) => (
          <Chip key={file} file={file} onOpen={() => call('openAttachment', file)}>
            <Button icon="close" label={`Remove ${nameOf(file)}`} onClick={() => remove(file)} />
          </Chip>
        ))}
        <span class="hint">
          <Link onClick={() => call('browseFiles').then(add)}>Attach files</Link>, paste or drop
          them, or type @.
        </span>
      </div>
      <Problem text={refusal ?? failure?.message ?? attachmentError} />
    </div>
  );
}

export function Chip(props: { file: string; onOpen: () => unknown; children?: VNode }): VNode {
  const { file, onOpen, children } = props;
  return (
    <span class="chip">
      <button type="button" class="link" onClick={onOpen}>
        <Icon name={/\.(png|jpe?g|gif|webp)$/i.test(file) ? 'file-media' : 'file'} /> {nameOf(file)}
      </button>
      {children}
    </span>
  );
}

function nameOf(file: string): string {
  return file.split(/[\\/]/).at(-1) ?? file;
}

function problemWith(files: File[], attached: number): string | undefined {
  const large = files.find(({ size }) => size > limits.attachmentBytes);
  if (large)
    return `${large.name} is too large. An attachment can be at most ${limits.attachmentBytes / 2 ** 20} MB.`;
  return attached + files.length > limits.attachments
    ? `A task can have at most ${limits.attachments} attachments.`
    : undefined;
}

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ''));
    reader.onerror = reject;
    reader.readAsDataURL(file);
  });
}

/** The place after an @ that has just been typed at the start of a word. */
function mentionBegun(before: string, after: string): number | undefined {
  if (after.length !== before.length + 1) return undefined;
  let at = 0;
  while (at < before.length && before[at] === after[at]) at++;
  return after[at] === '@' && /^[\s(]?$/.test(after[at - 1] ?? '') ? at + 1 : undefined;
}
