# shellcheck shell=bash
# Completion of pitot for bash. It works with or without the bash-completion package.

# Fills in the caller's `commands`, and for the command $1 what its `operands` and its `options` take.
_pitot_describe() {
    # (the commands go here)
    return 0
}

# Usage: _pitot_offer nothing|file|directory|program|WORDS PREFIX
_pitot_offer() {
    local action=(-W "$1")
    case $1 in
    nothing) return ;;
    file | directory) action=(-A "$1") ;;
    program) action=(-A command) ;;
    esac
    [ "${action[0]}" = -W ] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${action[@]}" -- "$2")
}

_pitot() {
    local commands=() operands=nothing wanted='' has_options=true word place
    local -A options=()
    COMPREPLY=()
    _pitot_describe "${COMP_WORDS[1]}"
    if [ "$COMP_CWORD" -eq 1 ]; then
        _pitot_offer "${commands[*]} help --help --version" "$2"
        return
    elif [ "$COMP_CWORD" -eq 2 ] && [ "${COMP_WORDS[1]}" = help ]; then
        _pitot_offer "${commands[*]}" "$2"
        return
    fi

    for ((place = 2; place < COMP_CWORD; place++)); do
        word=${COMP_WORDS[place]}
        if [ -n "$wanted" ]; then
            # Bash makes three words of --name=value.
            [ "$word" = = ] || wanted=
        elif $has_options && [ "$word" = -- ]; then
            has_options=false
        elif $has_options && [[ $word == -* ]]; then
            wanted=${options[$word]:-}
        elif [ "$operands" = program ] && declare -F _command_offset >/dev/null; then
            _command_offset "$place"
            return
        elif [ "$operands" = program ]; then
            has_options=false
            operands='file'
        fi
    done

    if [ -z "$wanted" ] && $has_options && [[ $2 == -* ]]; then
        wanted=${!options[*]}
    fi
    _pitot_offer "${wanted:-$operands}" "$2"
}

complete -F _pitot pitot
