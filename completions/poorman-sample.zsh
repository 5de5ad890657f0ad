#compdef poorman-sample

local dashes=${words[(i)--]}
if ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
	return
fi

_arguments -s \
	'*'{-p+,--pid=}'[the process]:process id:_pids' \
	'*--match=[the processes whose command line matches]:regular expression: ' \
	'--all-python[every process that runs Python]' \
	'--subprocesses[its descendants too]' \
	'(-r --rate)'{-r+,--rate=}'[ticks a second]:rate, such as 250 or 1k:' \
	'(-d --duration)'{-d+,--duration=}'[how long to record]:time, such as 500ms, 10s or 2m:' \
	'--mode=[which threads to sample]:mode:(cpu wall gil)' \
	'*--from=[read a saved profile]:file:_files' \
	'--merge[one view of several processes]' \
	'*--diff=[compare with a saved profile]:file:_files' \
	'*--only-thread=[keep only these threads]:id or pattern: ' \
	'--tasks[add the wall time of tasks and greenlets]' \
	'--top[show a live view while recording]' \
	'*'{-o+,--output=}'[write the profile to a file]:file:_files' \
	'*'{-f+,--format=}'[the format of the profile]:format:(report flamegraph chrometrace speedscope pprof folded)' \
	"--labels=[which labels pprof's samples get]:labels:_sequence compadd - pid tid thread none" \
	'--rotate=[write a file for each interval]:time, such as 10s, 2m or 1h:' \
	'--threads[give each thread a root frame]' \
	'--workers[put a native pool under the Python line that it works for]' \
	'*--hide=[leave out matching frames]:regular expression: ' \
	'--raw-names[keep symbols, files and lines as they are]' \
	'(--python-only)--all-frames[keep the frames that are hidden by default]' \
	'(--all-frames)--python-only[keep only Python frames]' \
	"(--python-only)--kernel-frames[add the kernel's frames]" \
	'--capture=[how to read a running thread]:way:(auto kernel ptrace)' \
	'--no-cache[have libunwind step every frame]' \
	'--debug[write a log for a bug report]' \
	'--stats=[write counts of ticks and samples as JSON]:file:_files' \
	'(-)'{-h,--help}'[show the help]' \
	'(-)--version[show the version]'
