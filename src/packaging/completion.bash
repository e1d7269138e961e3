# bash completion for kprof-tui

_kprof_tui() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=''
    # bash splits --report=ker into three words.
    if [[ $current == = ]]; then
        current=
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $previous in
    --report)
        words='kernels trace ranges ops tree op-kernels shapes tensor-cores copies api idle steps summary
            doctor pyprof diff'
        ;;
    --format) words='text csv json' ;;
    --theme) words='dark light colour-blind-safe mono' ;;
    --top | --from | --to | --op | --device | --step | --fail-over | --keys | --screen | --diff | --export) ;;
    *)
        [[ $current != -* ]] || words='--demo --report --format --top --from --to --op --device --step --diff
            --fail-over --export --theme --ascii --keys --screen --help --version'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")

    # With no match bash offers file names, which suit only these. Profiles have any extension.
    case $previous in
    --theme | --diff | --export | --demo | --ascii) ;;
    --*) compopt +o default 2> /dev/null ;;
    esac
    return 0
}

complete -o default -F _kprof_tui kprof-tui
