#compdef pitot
# Completion of pitot for zsh.

local -a subcommands specs
# (the commands go here)

if ((CURRENT == 2)) && [[ $PREFIX == -* ]]; then
    _arguments '--help[list the commands]' '--version[print the version]'
elif ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then
    _describe command subcommands
else
    shift words
    ((CURRENT--))
    _arguments -s -S '--help[list the options]' $specs
fi
