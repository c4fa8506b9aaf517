import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { PageAction } from '../navigation';
import { Icon } from './controls';

interface Props {
  label: string;
  actions: PageAction[];
  onRun: (command: string) => unknown;
}

export function Menu({ label, actions, onRun }: Props): VNode | null {
  const [isOpen, setOpen] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const items = (): HTMLElement[] => [
    ...(frame.current?.querySelectorAll<HTMLElement>('[role="menuitem"]') ?? []),
  ];
  useEffect(() => void (isOpen && items()[0]?.focus()), [isOpen]);

  const close = (): void => {
    frame.current?.querySelector('button')?.focus();
    setOpen(false);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const all = items();
    const at = all.indexOf(event.target as HTMLElement);
    const places: Record<string, number> = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: -1 };
    const place = places[event.key];
    if (place === undefined && event.key !== 'Escape') return;
    event.preventDefault();
    if (place === undefined) close();
    else if (isOpen) all.at(place % all.length)?.focus();
    else setOpen(true);
  };
  const onFocusOut = ({ relatedTarget }: FocusEvent): void => {
    if (!frame.current?.contains(relatedTarget as Node)) setOpen(false);
  };

  return actions.length === 0 ? null : (
    <div class="menu" ref={frame} onKeyDown={onKeyDown} onFocusOut={onFocusOut}>
      <button
        type="button"
        class="menu-button"
        title={label}
        aria-label={label}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <Icon name="ellipsis" />
      </button>
      {isOpen && (
        <div role="menu" aria-label={label}>
          {actions.map(({ command, label, icon }) => (
            <button
              key={command}
              type="button"
              role="menuitem"
              tabIndex={-1}
              onClick={() => {
                close();
                onRun(command);
              }}
            >
              <Icon name={icon} />
              {label}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
