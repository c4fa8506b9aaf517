import type { ComponentChildren, VNode } from 'preact';
import type { Setup } from '../../engine/api/drafts';
import type { Catalog, Profile } from '../../engine/api/views';
import { Picker, Select } from './controls';

const openCodeDefault = { value: '', label: 'OpenCode default' };

interface Props {
  role: string;
  profile: Profile;
  catalog: Catalog | undefined;
  delegation: Setup['delegation'];
  /** Gets the fields that changed. An empty one means OpenCode's default. */
  onChange: (change: Profile) => unknown;
  pickModel: (title: string) => Promise<string | undefined>;
  /** Shown beside the role's name. */
  children?: ComponentChildren;
}

/** A name of two letters is an abbreviation. A letter on its own is a label. */
export function roleName(role: string): string {
  return role.replace(/^..$|^.|\b.$/g, (letters) => letters.toUpperCase()).replaceAll('-', ' ');
}

export function ProfileRow({
  role,
  profile,
  catalog,
  delegation,
  onChange,
  pickModel,
  children,
}: Props): VNode {
  const name = roleName(role);
  const unsuited = role === 'coordinator' || delegation === 'independent' ? 'subagent' : 'primary';
  const agents =
    catalog?.agents.filter(({ mode }) => mode !== unsuited).map((agent) => agent.name) ?? [];
  const agentProblem = (): string | undefined => {
    const { agent } = profile;
    if (!catalog || !agent || agents.includes(agent)) return undefined;
    if (!catalog.agents.some((each) => each.name === agent))
      return `OpenCode has no agent “${agent}”.`;
    const mode =
      role === 'coordinator'
        ? 'the coordinator'
        : delegation === 'independent'
          ? 'Independent'
          : 'Subagents';
    return `“${agent}” is a ${unsuited === 'primary' ? 'primary agent' : 'subagent'}, which is not offered for ${mode}.`;
  };
  const variantsOf = (model?: string): string[] =>
    catalog?.models.find(({ id }) => id === model)?.variants ?? [];
  const choices = (values: string[]): { value: string; label: string }[] => [
    openCodeDefault,
    ...values.map((value) => ({ value, label: value })),
  ];
  const chooseModel = async (): Promise<void> => {
    const model = await pickModel(`${name} model`);
    if (model === undefined) return;
    const variant = variantsOf(model).find((each) => each === profile.variant);
    onChange({ model, variant: variant ?? '' });
  };
  return (
    <div class="profile" role="group" aria-label={name}>
      <div class="profile-name">
        <strong>{name}</strong>
        {children}
      </div>
      <div class="columns">
        <Select
          label="Agent"
          name={`${name} agent`}
          value={profile.agent ?? ''}
          choices={choices(agents)}
          error={agentProblem()}
          onChange={(agent) => onChange({ agent })}
        />
        <Picker
          label="Model"
          name={`${name} model`}
          text={profile.model || openCodeDefault.label}
          onOpen={chooseModel}
        />
        <Select
          label="Thinking level"
          name={`${name} thinking level`}
          value={profile.variant ?? ''}
          choices={choices(variantsOf(profile.model))}
          onChange={(variant) => onChange({ variant })}
        />
      </div>
    </div>
  );
}

export function DelegationField({
  value,
  onChange,
}: {
  value: Setup['delegation'];
  onChange: (value: Setup['delegation']) => unknown;
}): VNode {
  return (
    <Select
      label="Task conversations"
      value={value}
      choices={[
        { value: 'subagents', label: 'Subagents' },
        { value: 'independent', label: 'Independent' },
      ]}
      hint={
        value === 'subagents'
          ? 'Each worker is a child of the coordinator’s conversation.'
          : 'Each worker has a conversation of its own, which you can type into.'
      }
      onChange={(chosen) => onChange(chosen as Setup['delegation'])}
    />
  );
}
