import assert from 'node:assert/strict';
import type { ProjectApi, UserAction } from '../../src/engine/api/project';
import { failureOf } from '../../src/engine/base/errors';

/** A client that hears nothing but what survives JSON, as over a socket. It notes what it has used. */
export function overJson(engine: ProjectApi) {
  const used = { calls: new Set<string>(), actions: new Set<string>(), changes: new Set<string>() };
  const carry =
    (name: string, method: (...args: any[]) => unknown) =>
    async (...args: any[]) => {
      used.calls.add(name);
      if (name === 'act') used.actions.add(nameOfAction(args[0]));
      const answer = method(...throughJson(args));
      assert.ok(answer instanceof Promise, `${name} is not asynchronous`);
      const outcome = await answer.then(
        (value) => ({ value }),
        (error) => ({ failure: failureOf(error) }),
      );
      const { value, failure } = throughJson(outcome);
      if (failure) throw Object.assign(new Error(), failure);
      return value;
    };
  const api = {
    ...Object.fromEntries(
      Object.entries(engine).map(([name, method]) => [name, carry(name, method)]),
    ),
    subscribe(listener) {
      used.calls.add('subscribe');
      return engine.subscribe((change) => {
        used.changes.add(change.kind);
        listener(throughJson(change));
      });
    },
  } as ProjectApi;
  return { api, used };
}

function nameOfAction(action: UserAction) {
  return `${'task' in action ? 'task' : 'schedule' in action ? 'schedule' : 'project'} ${action.kind}`;
}

/** Fails on anything that JSON would change or drop, apart from a field that is undefined. */
function throughJson(value: unknown) {
  const text = JSON.stringify(value, function (key, converted) {
    const original = this[key];
    const isPlain =
      original === null ||
      (original === undefined && !Array.isArray(this)) ||
      ['string', 'boolean'].includes(typeof original) ||
      Number.isFinite(original) ||
      [Object.prototype, Array.prototype].includes(Object.getPrototypeOf(original ?? 0));
    assert.ok(isPlain, `"${key}" is not plain JSON`);
    return converted;
  });
  return JSON.parse(text);
}
