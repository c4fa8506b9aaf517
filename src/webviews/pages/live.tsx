// What a task is doing this moment.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { activityText, isSilent, soFarText } from '../../engine/api/text';
import type { Activity, Todo } from '../../engine/api/views';
import { stepLooks, warningLook } from '../../providers/icons';
import { Status } from './content';
import { Icon } from './controls';

/** Draws again each second while `isTicking`. */
export function useNow(isTicking = true): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  return Date.now();
}

export function Doing({ activity, room }: { activity: Activity; room?: number }): VNode {
  const now = useNow();
  return (
    <Status look={isSilent(activity, now) ? warningLook : stepLooks.running}>
      {activityText(activity, now, room)}
    </Status>
  );
}

export function LiveCard(props: {
  name: string;
  activity: Activity;
  children?: VNode | false;
}): VNode {
  const { name, activity, children } = props;
  const { output, todos } = activity;
  return (
    <section class="card live" aria-label={`Now: ${name}`}>
      <div class="list-row">
        <p>
          <strong>{name}</strong> <span class="hint">{soFarText(activity, useNow())}</span>
        </p>
        {children}
      </div>
      <p>
        <Doing activity={activity} />
      </p>
      {output.length > 0 && <pre>{output.join('\n')}</pre>}
      {todos.length > 0 && <Todos todos={todos} />}
    </section>
  );
}

const todoLooks: Record<Todo['status'], [icon: string, label: string]> = {
  pending: ['circle-large-outline', 'To do'],
  active: ['arrow-right', 'Under way'],
  done: ['check', 'Done'],
  cancelled: ['circle-slash', 'Dropped'],
};

export function Todos({ todos }: { todos: Todo[] }): VNode {
  return (
    <ul class="todos" aria-label="To-do list">
      {todos.map(({ text, status }, index) => (
        <li key={index} class={status}>
          <span role="img" aria-label={todoLooks[status][1]}>
            <Icon name={todoLooks[status][0]} />
          </span>
          {text}
        </li>
      ))}
    </ul>
  );
}
