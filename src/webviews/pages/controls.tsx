// The only module that knows the toolkit, which is archived upstream.
import { type ComponentChildren, h, type VNode } from 'preact';
import { useEffect, useId, useRef } from 'preact/hooks';
import {
  provideVSCodeDesignSystem,
  vsCodeButton,
  vsCodeDropdown,
  vsCodeOption,
  vsCodeTextArea,
  vsCodeTextField,
} from '@vscode/webview-ui-toolkit';

provideVSCodeDesignSystem().register(
  vsCodeButton(),
  vsCodeDropdown(),
  vsCodeOption(),
  vsCodeTextArea(),
  vsCodeTextField(),
);

const valueOf = (event: Event): string => (event.currentTarget as HTMLInputElement).value;

export function Icon({ name }: { name: string }): VNode {
  const [glyph, modifier] = name.split('~');
  return <span class={`codicon codicon-${glyph ?? ''} ${modifier ?? ''}`} aria-hidden="true" />;
}

interface ButtonProps {
  onClick: () => unknown;
  primary?: boolean;
  disabled?: boolean;
  icon?: string;
  /** The name of a button that shows only its icon. */
  label?: string;
  children?: ComponentChildren;
}

export function Button({
  onClick,
  primary,
  disabled = false,
  icon,
  label,
  children,
}: ButtonProps): VNode<Record<string, unknown>> {
  const appearance = children === undefined ? 'icon' : primary ? 'primary' : 'secondary';
  return h<Record<string, unknown>>(
    'vscode-button',
    {
      appearance,
      disabled,
      title: label,
      'aria-label': label,
      // By the second half of a double click, another button may have taken its place.
      onClick: ({ detail }: MouseEvent) => disabled || detail > 1 || onClick(),
    },
    <div class="button-content">
      {icon && <Icon name={icon} />}
      {children}
    </div>,
  );
}

export function Problem({ text }: { text: string | undefined }): VNode | null {
  return text ? (
    <p class="problem" role="alert">
      <Icon name="error" />
      <span>{text}</span>
    </p>
  ) : null;
}

interface FieldProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  hint?: string;
  error?: string;
}

interface TextProps extends FieldProps {
  /** More than one makes it a text area. */
  rows?: number;
  placeholder?: string;
  autofocus?: boolean;
  disabled?: boolean;
  readOnly?: boolean;
  onKeyDown?: (event: KeyboardEvent) => void;
  onBlur?: () => void;
}

export function TextField({
  label,
  onChange,
  hint,
  error,
  rows = 1,
  autofocus,
  onBlur,
  ...rest
}: TextProps): VNode {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    if (autofocus) requestAnimationFrame(() => ref.current?.focus());
  }, []);
  const props = {
    ...rest,
    // The field takes its name for screen readers from its label only once.
    key: label,
    ref,
    onFocusOut: onBlur,
    onInput: (event: Event) => onChange(valueOf(event)),
  };
  return (
    <div class="field">
      {rows > 1
        ? h('vscode-text-area', { ...props, rows, resize: 'vertical' }, label)
        : h('vscode-text-field', props, label)}
      {error ? <Problem text={error} /> : hint && <p class="hint">{hint}</p>}
    </div>
  );
}

export interface Choice {
  value: string;
  label: string;
}

interface SelectProps extends FieldProps {
  choices: Choice[];
  /** The full name for screen readers, where the label makes sense only in its place. */
  name?: string;
}

export function Select({
  label,
  name = label,
  value,
  onChange,
  choices,
  hint,
  error,
}: SelectProps): VNode {
  const all = choices.some((choice) => choice.value === value)
    ? choices
    : [...choices, { value, label: value }];
  const props = {
    // When its options change, the drop-down keeps its index instead of its value, so it is remade.
    key: JSON.stringify(all),
    // It also reads an empty value as "none", hence the prefix.
    value: `=${value}`,
    'aria-label': name,
    onChange: (event: Event) => valueOf(event) !== `=${value}` && onChange(valueOf(event).slice(1)),
  };
  return (
    <div class="field">
      <span class="label">{label}</span>
      {h(
        'vscode-dropdown',
        props,
        all.map((choice) => h('vscode-option', { value: `=${choice.value}` }, choice.label)),
      )}
      {error ? <Problem text={error} /> : hint && <p class="hint">{hint}</p>}
    </div>
  );
}

/** Looks like a drop-down, and opens one of the editor's searchable pickers. */
export function Picker(props: {
  label: string;
  name?: string;
  text: string;
  onOpen: () => unknown;
  error?: string;
}): VNode {
  const { label, name = label, text, onOpen, error } = props;
  return (
    <div class="field">
      <span class="label">{label}</span>
      <button
        type="button"
        class="picker"
        aria-label={`${name}: ${text}`}
        title={text}
        onClick={onOpen}
      >
        <span>{text}</span>
        <Icon name="search" />
      </button>
      <Problem text={error} />
    </div>
  );
}

interface TickProps {
  kind: 'radio' | 'checkbox';
  group: string;
  label: string;
  description?: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

/** A native input: the toolkit's radios cannot carry a description, or start with none chosen. */
export function Tick({ kind, group, label, description, checked, onChange }: TickProps): VNode {
  const id = useId();
  const type = kind as 'radio';
  return (
    <div class="tick">
      <input
        id={id}
        type={type}
        name={group}
        checked={checked}
        aria-describedby={description && `${id}-description`}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <label for={id}>{label}</label>
      {description && (
        <p id={`${id}-description`} class="hint text">
          {description}
        </p>
      )}
    </div>
  );
}

/** A command that can be ticked and edited in place. */
export function CheckLine(props: {
  number: number;
  command: string;
  ticked: boolean;
  onChange: (part: { command?: string; ticked?: boolean }) => void;
}): VNode {
  const { number, command, ticked, onChange } = props;
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => void (command === '' && field.current?.focus()), []);
  return (
    <div class="check-line">
      <input
        type="checkbox"
        aria-label={`Run ${command || `check ${number}`}`}
        checked={ticked}
        onChange={(event) => onChange({ ticked: event.currentTarget.checked })}
      />
      <input
        ref={field}
        type="text"
        aria-label={`Project check ${number}`}
        spellcheck={false}
        placeholder="Type a command"
        value={command}
        onInput={(event) => onChange({ command: valueOf(event) })}
      />
    </div>
  );
}
