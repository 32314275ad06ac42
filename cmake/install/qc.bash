# Completion for qc in bash, and in zsh after bashcompinit. Options and their choices come from qc's own --help.
_qc() {
  local qc=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command= help words kind=-f others='!*.q'
  local commands=$("$qc" --help 2>/dev/null | awk 'listed && /^  [a-z]/ { print $1 } /^Subcommands/ { listed = 1 }')
  ((COMP_CWORD > 1)) && grep -qxFe "${COMP_WORDS[1]}" <<<"$commands" && command=${COMP_WORDS[1]}
  help=$("$qc" $command --help 2>/dev/null)
  words=$(awk -v option="$previous" '$1 == option && split($2, part, /[{}]/) > 1 { print part[2] }' <<<"$help" |
    tr , ' ')
  if [[ $word == -* ]]; then
    words=$(awk '/^  -/ { print $1 }' <<<"$help" | tr , ' ') kind=
  elif [[ $previous == --device ]]; then
    words='auto cpu opencl cuda reference' kind=
  elif [[ $previous == cache ]]; then
    words=clear kind=
  elif [[ -n $words ]]; then
    kind=
  elif ((COMP_CWORD == 1)); then
    words=$commands
  elif [[ $previous == -o || $previous == --trace || "${COMP_WORDS[*]:0:COMP_CWORD} " == *'.q '* ]]; then
    others=
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  [[ -z $kind ]] && return
  local IFS=$'\n'
  COMPREPLY+=($(compgen -f -X "$others" -- "$word") $(compgen -d -- "$word"))
}
complete -o filenames -F _qc qc
