import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { CommandView } from '../../engine/api/views';
import type { OverviewCalls, SelectedStep, StepNode } from '../overview';
import { Link, Markdown, Status } from './content';
import { Button, Icon } from './controls';
import type { Host } from './host';

export function StepCard({
  step,
  steps,
  call,
}: { step: SelectedStep; steps: StepNode[] } & Pick<Host<OverviewCalls>, 'call'>): VNode {
  const heading = useRef<HTMLElement>(null);
  const wasChosen = steps.length > 1;
  useEffect(
    () => void (wasChosen && heading.current?.scrollIntoView({ block: 'nearest' })),
    [step.key],
  );
  const run = (command: 'openConversation' | 'retryStep' | 'skipStep'): unknown =>
    call('onStep', { command, step: step.key });
  const self = steps.find(({ key }) => key === step.key);
  const links = (label: string, related: StepNode[]): VNode | false =>
    related.length > 0 && (
      <p class="links">
        <span class="hint">{label}</span>
        {related.map(({ key, title }) => (
          <Link key={key} onClick={() => call('select', key)}>
            {title}
          </Link>
        ))}
      </p>
    );
  return (
    <section class="card" aria-label="Selected step">
      <header ref={heading}>
        <h3>{self?.title}</h3>
        {wasChosen && <Button icon="close" label="Close the step" onClick={() => call('select')} />}
      </header>
      <p>
        {self && <Status look={self.look}>{self.label}</Status>}{' '}
        <span class="hint">· {step.facts}</span>
      </p>
      {self?.whyNoRetry && <p class="hint">{self.whyNoRetry}</p>}
      {links(
        'Depends on',
        steps.filter(({ key }) => self?.dependsOn.includes(key)),
      )}
      {links(
        'Needed by',
        steps.filter(({ dependsOn }) => dependsOn.includes(step.key)),
      )}
      {links(
        'Replaced by',
        steps.filter(({ key }) => key === step.replacedBy),
      )}
      <h4>Instructions</h4>
      <p class="text">{step.instructions}</p>
      <Markdown content={step.result} onFile={(file) => call('openFile', file)} />
      {step.commands.length > 0 && <h4>Commands</h4>}
      <Commands commands={step.commands} />
      <p class="links">
        {step.hasConversation && (
          <Link onClick={() => run('openConversation')}>Open the worker’s conversation</Link>
        )}
        {self?.can.includes('retry') && <Link onClick={() => run('retryStep')}>Retry…</Link>}
        {self?.can.includes('skip') && <Link onClick={() => run('skipStep')}>Skip…</Link>}
      </p>
    </section>
  );
}

export function Commands({ commands }: { commands: CommandView[] }): VNode {
  return (
    <>
      {commands.map(({ command, passed, facts, output }, index) => (
        <details key={index} class="command">
          <summary class={passed ? 'tone-good' : 'tone-bad'}>
            <Icon name={passed ? 'check' : 'error'} /> <code>{command}</code>{' '}
            <span class="hint">{facts}</span>
          </summary>
          <pre>{output.trim() || 'No output.'}</pre>
        </details>
      ))}
    </>
  );
}
