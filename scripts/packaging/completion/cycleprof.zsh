#compdef cycleprof
# Completion for Zsh. The program itself says what can come next.

local -a lines offers
lines=("${(@f)$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
compset -P 1 '--*='
case $lines[1] in
words)
    offers=("${(@)${(@)lines[2,-1]%$'\t'}/$'\t'/:}")
    _describe cycleprof offers
    ;;
files) _files ;;
folders) _files -/ ;;
programs) _command_names -e ;;
esac
