# Completion of pitot for fish.

function __pitot_needs_command
    set -l words (commandline -opc)
    contains -- "$words[2..-1]" '' help
end

function __pitot_runs --argument-names name
    set -l words (commandline -opc)
    test "$words[2]" = $name
end

# Prints the program and its arguments so far, and fails if there is none yet.
function __pitot_program
    set -l words (commandline -opc)
    set -l specs __pitot_specs_$words[2]
    argparse --stop-nonopt $$specs -- $words[3..-1] 2>/dev/null; and string escape -- $argv
end

function __pitot_complete_program
    set -l words (__pitot_program) (commandline -ct)
    complete --do-complete="$words"
end

complete -c pitot -l help -d 'list the commands, or the options of one'
complete -c pitot -n __pitot_needs_command -l version -d 'print the version'
# (the commands go here)
