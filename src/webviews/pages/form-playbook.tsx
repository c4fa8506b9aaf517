import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { FormCalls } from '../form';
import { Notice } from './content';
import { Picker, Problem, Select } from './controls';
import { StartFrom, WhenItIsReady, WorkIn } from './form-place';
import {
  choicesOf,
  type FormProps,
  isSplit,
  playbookIn,
  profileChange,
  shownProfiles,
  workInOf,
} from './form-state';
import { useHost } from './host';
import { roleName } from './profile-row';

export function PlaybookFields(props: FormProps): VNode {
  const { state, update, errors } = props;
  const { folder } = state;
  const { playbooks = [], brokenPlaybooks = [] } = choicesOf(props) ?? {};
  const {
    id = state.playbook ?? '',
    purpose,
    prominent = [],
    worksApart,
  } = playbookIn(props) ?? {};
  const profiles = shownProfiles(props);
  const { call } = useHost<FormCalls>();
  const picker = useHost<FormCalls>();
  const [advice, setAdvice] = useState<{ error?: string; warning?: string }>();
  useEffect(
    () => void call('advice', { playbook: id, profiles }).then(setAdvice),
    [id, JSON.stringify(profiles)],
  );

  const choosePlaybook = (playbook: string): void => {
    // The other roles belong to the playbook that is left.
    const { coordinator } = state.profiles;
    const apart = playbooks.find((each) => each.id === playbook)?.worksApart;
    update({
      playbook,
      profiles: coordinator ? { coordinator } : {},
      ...(apart && { workIn: undefined, whenReady: undefined, startFrom: undefined }),
    });
  };
  const chooseModel = async (role: string): Promise<void> => {
    const chosen = await picker.call('pickModel', {
      folder,
      title: roleName(role),
      required: true,
    });
    if (chosen) update(profileChange(props, role, { model: chosen, variant: undefined }));
  };
  const choosesPlace = !worksApart && state.trigger !== 'branch' && !isSplit(props);
  const allChosen = prominent.every((role) => profiles[role]?.model);
  return (
    <>
      <div class="columns">
        <Select
          label="Playbook"
          value={id}
          choices={playbooks.map((each) => ({ value: each.id, label: each.name }))}
          hint={purpose}
          onChange={choosePlaybook}
        />
        {choosesPlace && <WorkIn {...props} />}
      </div>
      {!worksApart && workInOf(props) === 'worktree' && (
        <div class="columns">
          <WhenItIsReady {...props} />
          {choosesPlace && <StartFrom {...props} />}
        </div>
      )}
      <div class="columns">
        {prominent.map((role) => (
          <Picker
            key={role}
            label={roleName(role)}
            text={profiles[role]?.model || 'Choose a model'}
            onOpen={() => chooseModel(role)}
          />
        ))}
      </div>
      <Problem text={(allChosen ? advice?.error : undefined) ?? errors.playbook} />
      {brokenPlaybooks.length > 0 && (
        <p class="hint">
          Not shown because of a mistake (see the Problems panel): {brokenPlaybooks.join(', ')}
        </p>
      )}
      <Problem text={picker.failure?.message} />
      {advice?.warning && <Notice>{advice.warning}</Notice>}
    </>
  );
}
