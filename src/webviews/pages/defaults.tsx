import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Catalog } from '../../engine/api/views';
import type { DefaultsCalls, DefaultsModel } from '../defaults';
import { Button, Problem, Select } from './controls';
import { DepthField } from './depth-field';
import { useHost } from './host';
import { DelegationField, ProfileRow, roleName } from './profile-row';

export function DefaultsPage({ model }: { model: DefaultsModel }): VNode {
  const { call } = useHost<DefaultsCalls>();
  const { folder, playbook } = model;
  return (
    <div class="form">
      <h1>Defaults</h1>
      <p class="hint">For new tasks. Every choice is saved at once, in your VS Code settings.</p>
      {model.folders.length > 1 && (
        <Select
          label="Folder"
          value={folder}
          choices={model.folders}
          onChange={(key) => void call('show', { folder: key, playbook })}
        />
      )}
      <Select
        label="Applies to"
        value={playbook ?? ''}
        choices={[{ value: '', label: 'All tasks' }, ...model.playbooks]}
        onChange={(id) => void call('show', { folder, playbook: id || undefined })}
      />
      <Settings model={model} />
      <DepthField key={folder} />
      <Briefs briefs={model.briefs} />
    </div>
  );
}

function Settings({ model: { folder, settings } }: { model: DefaultsModel }): VNode {
  const { call, failure } = useHost<DefaultsCalls>();
  const reader = useHost<DefaultsCalls>();
  const [catalog, setCatalog] = useState<Catalog>();
  useEffect(() => void reader.call('catalog').then(setCatalog), [folder]);
  if (!settings.value) {
    return (
      <>
        <Problem text={settings.problem} />
        <Button onClick={() => call('reload')}>Reload</Button>
      </>
    );
  }
  const { rows, delegation } = settings.value;
  return (
    <>
      <header class="list-row">
        <h2>Agents and models</h2>
        <Button onClick={() => call('reset')}>Reset</Button>
      </header>
      <Problem text={reader.failure?.message} />
      <Problem text={failure && `That was not saved. ${failure.message}`} />
      {rows.map(({ role, profile, source, revertsTo }) => (
        <ProfileRow
          key={role}
          role={role}
          profile={profile}
          catalog={catalog}
          delegation={delegation}
          pickModel={(title) => reader.call('pickModel', title)}
          onChange={(change) => call('setProfile', { role, change })}
        >
          {source && <span class="badge">{source}</span>}
          {revertsTo && (
            <Button
              icon="discard"
              label={`Revert ${roleName(role)} to ${revertsTo}`}
              onClick={() => call('revert', role)}
            />
          )}
        </ProfileRow>
      ))}
      <h2>Delegation, for all tasks</h2>
      <DelegationField value={delegation} onChange={(mode) => call('setDelegation', mode)} />
    </>
  );
}

function Briefs({ briefs }: Pick<DefaultsModel, 'briefs'>): VNode {
  const { call, failure } = useHost<DefaultsCalls>();
  return (
    <>
      <h2>Saved briefs</h2>
      {briefs.value?.length === 0 && (
        <p class="hint">None yet. Use Save as Brief in the form, or on a task.</p>
      )}
      {briefs.value?.map(({ name, goal }) => (
        <div key={name} class="list-row">
          <span>
            <strong>{name}</strong> <span class="hint">{goal}</span>
          </span>
          <Button icon="edit" label={`Rename ${name}`} onClick={() => call('renameBrief', name)} />
          <Button icon="trash" label={`Remove ${name}`} onClick={() => call('removeBrief', name)} />
        </div>
      ))}
      <Problem text={briefs.problem ?? failure?.message} />
      <div class="actions">
        {briefs.value ? (
          <>
            <Button onClick={() => call('importBriefs')}>Import…</Button>
            <Button disabled={briefs.value.length === 0} onClick={() => call('exportBriefs')}>
              Export…
            </Button>
          </>
        ) : (
          <Button onClick={() => call('resetBriefs')}>Reset Saved Briefs…</Button>
        )}
      </div>
    </>
  );
}
