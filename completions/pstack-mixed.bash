# shellcheck shell=bash
# Completion for pstack-mixed. It needs nothing of the bash-completion package, which only finds and loads it.

_pstack_mixed() {
	local word=$2 previous=$3 candidates
	# Bash splits --option=value into three words.
	[[ $word == = ]] && word=
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
	[[ $previous == --color && ${COMP_LINE:0:COMP_POINT} != *"=$word" ]] && previous=

	case $previous in
	--core | --exe | --from)
		compopt -o default
		return
		;;
	--sysroot)
		compopt -o dirnames
		return
		;;
	--match | --hide | --max-string) return ;;
	--capture) candidates=(auto kernel ptrace) ;;
	--color) candidates=(auto always never) ;;
	--thread) mapfile -t candidates < <(compgen -G '/proc/[0-9]*/task/[0-9]*') ;;
	*)
		if [[ $word == -* ]]; then
			candidates=(--json -i --interactive --thread --subprocesses --merge --locals --tasks --source
				--full-paths
				--color --all-frames --python-only --kernel-frames --capture --no-group --no-cache
				--hide --raw-names --match --all-python --max-string --redact
				--core --exe --sysroot --from -h --help
				--debug --version)
		elif [[ " ${COMP_WORDS[*]} " == *' --from '* ]]; then
			compopt -o default
			return
		else
			candidates=(/proc/[0-9]*)
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "${candidates[*]##*/}" -- "$word")
}

complete -F _pstack_mixed pstack-mixed
