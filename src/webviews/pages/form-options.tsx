import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Budget } from '../../engine/api/drafts';
import type { Catalog } from '../../engine/api/views';
import type { FormCalls } from '../form';
import { Link } from './content';
import { Problem, TextField } from './controls';
import { RequiredChecks } from './form-checks';
import { type FormProps, profileChange, shownProfiles } from './form-state';
import { useHost } from './host';
import { DelegationField, ProfileRow } from './profile-row';

const limitLabels: Record<keyof Budget, string> = {
  cost: 'Cost limit ($)',
  requests: 'Model requests',
  minutes: 'Working minutes',
};

/** Shown only once Options is opened, because reading the catalog starts OpenCode. */
export function FormOptions(props: FormProps): VNode | null {
  const { model, state, update, errors } = props;
  const { call, busy, failure } = useHost<FormCalls>();
  const [catalog, setCatalog] = useState<Catalog>();
  const { folder } = state;
  useEffect(() => void call('catalog', folder).then(setCatalog), [folder]);
  const defaults = model.folders.find(({ key }) => key === folder)?.defaults;
  if (!defaults) return null;
  const delegation = state.delegation ?? defaults.delegation;
  return (
    <>
      <h2>Agents and models</h2>
      {busy && !catalog && (
        <p class="hint" role="status">
          Reading OpenCode’s catalog…
        </p>
      )}
      <Problem text={failure && `${failure.message}\nThe task can still be created.`} />
      {Object.entries(shownProfiles(props)).map(([role, profile]) => (
        <ProfileRow
          key={role}
          role={role}
          profile={profile}
          catalog={catalog}
          delegation={delegation}
          pickModel={(title) => call('pickModel', { folder, title })}
          onChange={(change) => update(profileChange(props, role, change))}
        />
      ))}
      <Problem text={errors.profiles} />
      {Object.keys(state.profiles).length > 0 && (
        <p>
          <Link onClick={() => update({ profiles: {} })}>Use saved defaults</Link>
        </p>
      )}
      <DelegationField value={delegation} onChange={(value) => update({ delegation: value })} />

      <h2>Proof and limits</h2>
      <RequiredChecks {...props} added={defaults.requiredChecks} />
      <div class="columns">
        {(['cost', 'requests', 'minutes'] as const).map((kind) => (
          <TextField
            key={kind}
            label={limitLabels[kind]}
            placeholder={String(defaults.budget[kind])}
            value={state.budget[kind]}
            onChange={(value) => update({ budget: { ...state.budget, [kind]: value } })}
          />
        ))}
      </div>
      {errors.budget ? (
        <Problem text={errors.budget} />
      ) : (
        <p class="hint">At a limit the task stops and asks you. 0 means no limit.</p>
      )}
    </>
  );
}
