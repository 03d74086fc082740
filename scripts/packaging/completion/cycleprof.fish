# Completion for fish. The program itself says what can come next.

function __cycleprof_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l current (commandline --current-token --cut-at-cursor)
    set -l lines ($words[1] __complete $words[2..] "$current" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]*=' "$current")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$current")
    set -l offers
    switch "$lines[1]"
        case words
            set offers $lines[2..]
        case files
            set offers (__fish_complete_path "$value")
        case folders
            set offers (__fish_complete_directories "$value")
        case programs
            set offers (complete --do-complete "$value")
    end
    string join -- \n "$option"$offers
end

complete --command cycleprof --no-files --arguments '(__cycleprof_complete)'
