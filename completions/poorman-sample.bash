# shellcheck shell=bash
# Completion for poorman-sample. It works without the bash-completion package, but for the arguments of a command.

# $1 is the index of the command's name, and $2 the word to complete.
_poorman_sample_command() {
	if declare -F _command_offset >/dev/null; then
		_command_offset "$1"
	elif ((COMP_CWORD == $1)); then
		mapfile -t COMPREPLY < <(compgen -c -- "$2")
	else
		compopt -o default
	fi
}

_poorman_sample() {
	local word=$2 previous=$3 candidates index
	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			_poorman_sample_command $((index + 1)) "$word"
			return
		fi
	done
	# Bash splits --option=value into three words.
	[[ $word == = ]] && word=
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

	case $previous in
	-o | --output | --stats | --from | --diff)
		compopt -o default
		return
		;;
	-r | --rate | -d | --duration | --rotate) return ;;
	-p | --pid) candidates=(/proc/[0-9]*) ;;
	--match | --hide | --only-thread) return ;;
	--mode) candidates=(cpu wall gil) ;;
	--labels) candidates=(pid tid thread none) ;;
	--capture) candidates=(auto kernel ptrace) ;;
	-f | --format) candidates=(report flamegraph chrometrace speedscope pprof folded) ;;
	*)
		candidates=(-p --pid --subprocesses -r --rate -d --duration --mode --top -o --output -f --format --rotate
			--labels --threads --all-frames --python-only --kernel-frames --capture --no-cache --stats --debug
			--match --all-python
			--workers --hide --raw-names --from --merge --diff --only-thread --tasks -h --help --version --)
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "${candidates[*]##*/}" -- "$word")
}

complete -F _poorman_sample poorman-sample
