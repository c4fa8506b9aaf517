// Whether a task runs unattended, and what keeps it from harming anything.

import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { sandboxText } from '../../engine/api/text';
import type { SandboxState } from '../../engine/api/views';
import type { FormCalls } from '../form';
import { Link, Notice } from './content';
import { Tick } from './controls';
import { choicesOf, type FormProps } from './form-state';
import { useHost } from './host';

export function UnattendedField(props: FormProps): VNode {
  const checked = props.state.unattended ?? choicesOf(props)?.unattended ?? false;
  return (
    <Tick
      kind="checkbox"
      group="unattended"
      label="Run unattended"
      description={
        checked
          ? 'Whatever needs your permission is denied, and models answer their own questions. The report lists both.'
          : undefined
      }
      checked={checked}
      onChange={(unattended) => props.update({ unattended })}
    />
  );
}

/** Shows nothing for the usual sandbox. */
export function SandboxNotice({ model, state: { folder } }: FormProps): VNode | null {
  const { call } = useHost<FormCalls>();
  const [state, setState] = useState<SandboxState>();
  const load = (): void => void call('sandbox', folder).then(setState);
  // The user may install what is missing while the form is open.
  useEffect(() => {
    load();
    window.addEventListener('focus', load);
    return () => window.removeEventListener('focus', load);
  }, [folder, model]);
  if (!state || !sandboxText(state)) return null;
  const always = state.kind === 'on' ? state.allowWrite.filter(({ by }) => by === 'always') : [];
  return (
    <Notice icon={state.kind === 'on' ? 'shield' : 'warning'}>
      <p>
        {sandboxText(state)
          .split('`')
          .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
      </p>
      {always.map(({ path }) => (
        <p key={path}>
          <Link onClick={() => void call('forgetWrite', { folder, path }).then(load)}>
            Stop allowing {path}
          </Link>
        </p>
      ))}
    </Notice>
  );
}
