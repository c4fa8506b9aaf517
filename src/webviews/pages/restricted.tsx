import type { VNode } from 'preact';
import type { CommonCalls } from '../panels';
import { Link, Notice } from './content';
import { useHost } from './host';

export function Restricted(): VNode {
  const { call } = useHost<CommonCalls>();
  return (
    <Notice icon="shield">
      In Restricted Mode you can create and read tasks, but nothing runs.{' '}
      <Link onClick={() => call('manageTrust')}>Manage Trust</Link>
    </Notice>
  );
}
