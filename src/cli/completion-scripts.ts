// Each script hands the words before the cursor to `taskwright __complete`, and shows the lines that
// it prints: a word, a tab and a description. With no lines, the shell completes a file's name.
// Nothing that is printed is ever evaluated, since a description is a task's title.

export const completionScripts = {
  bash: String.raw`_taskwright() {
  local word rest
  COMPREPLY=()
  while IFS=$'\t' read -r word rest; do
    COMPREPLY+=("$word")
  done < <(taskwright __complete -- "${'$'}{COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _taskwright taskwright`,

  zsh: String.raw`#compdef taskwright
_taskwright() {
  local word description
  local -a choices
  taskwright __complete -- "${'$'}{(@Q)words[2,CURRENT]}" 2>/dev/null |
    while IFS=$'\t' read -r word description; do
      choices+=("$word${'$'}{description:+:$description}")
    done
  if (( $#choices )); then _describe -V taskwright choices; else _files; fi
}
if [[ $funcstack[1] == _taskwright ]]; then _taskwright; else compdef _taskwright taskwright; fi`,

  fish: String.raw`function __taskwright_complete
  set -l current (commandline -ct)
  set -l choices (taskwright __complete -- (commandline -opc)[2..] "$current" 2>/dev/null)
  if set -q choices[1]
    printf '%s\n' $choices
  else
    __fish_complete_path "$current"
  end
end
complete -c taskwright -f -k -a '(__taskwright_complete)'`,
};
