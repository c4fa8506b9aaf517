import type { Depth } from '../../api/views';
import { messageOf, refuseField } from '../../base/errors';
import type { OpenCode } from './runtime';

const deepest = 100;

export async function readDepth(openCode: OpenCode): Promise<Depth> {
  const value = (await openCode.depthSetting()).read();
  const saved = value === undefined ? '' : JSON.stringify(value);
  try {
    const { depth, outdated } = await openCode.effectiveDepth();
    // OpenCode 2 reads a changed file by itself.
    const waiting = outdated && String(depth) !== saved;
    return { saved, effective: { kind: waiting ? 'waiting' : 'known', depth } };
  } catch (error) {
    return { saved, effective: { kind: 'unknown', cause: messageOf(error) } };
  }
}

/** `typed` is empty to inherit. Returns the files written, and throws only if there are none. */
export async function saveDepth(
  openCode: OpenCode,
  typed: string,
  isTracked: (file: string) => boolean,
): Promise<string[]> {
  const digits = typed.normalize('NFKC').trim();
  if (!/^\d*$/.test(digits) || Number(digits) > deepest) {
    refuseField('depth', `The depth is a whole number from 0 to ${deepest}.`);
  }
  const files = (await openCode.depthSetting()).write(
    digits === '' ? undefined : Number(digits),
    isTracked,
  );
  openCode.noteConfigChange();
  return files;
}
