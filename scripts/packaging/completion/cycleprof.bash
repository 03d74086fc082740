# shellcheck shell=bash
# Completion for Bash. The program itself says what can come next.

_cycleprof() {
    local current=$2 word words=() lines
    # Bash makes three words of --with=gem5, and of l1d.size=16KiB.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if ((${#words[@]})) && [[ $word == [=:] || ${words[-1]} == *[=:] && $word ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
    done
    mapfile -t lines < <("${1/#\~\//$HOME/}" __complete "${words[@]}" 2>/dev/null)
    COMPREPLY=()
    case ${lines[0]-} in
    words)
        for word in "${lines[@]:1}"; do COMPREPLY+=("${word%%$'\t'*}"); done
        ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    programs)
        compopt -o default
        [[ $current == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$current")
        ;;
    esac
}

complete -F _cycleprof cycleprof
