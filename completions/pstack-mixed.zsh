#compdef pstack-mixed

_arguments -s -S \
	'(-i --interactive)--json[print one JSON object for each process]' \
	'(-i --interactive --json)'{-i,--interactive}'[browse a snapshot in a shell]' \
	'--thread=[show only this thread]:thread id:' \
	'*--match=[the processes whose command line matches]:regular expression: ' \
	'--all-python[every process that runs Python]' \
	'(--core)--subprocesses[also show the descendants of each process]' \
	'(-i --interactive)--merge[group processes or ranks that are at the same place]' \
	'*--locals=-[show arguments and local variables, or only these]::names: ' \
	'--max-string=[show so many characters of each string in a value]:characters: ' \
	'--redact[hide what looks like a password, token or cookie]' \
	'--tasks[also show suspended asyncio tasks and parked greenlets]' \
	'--source[add the source line to each frame]' \
	'--full-paths[do not shorten paths]' \
	'--color=-[when to use colour]::when:(auto always never)' \
	'*--hide=[leave out matching frames]:regular expression: ' \
	'--raw-names[show symbols, files and lines as they are]' \
	'(--python-only)--all-frames[also show the frames that are hidden by default]' \
	'(--all-frames)--python-only[show only Python frames]' \
	'--no-group[do not group identical threads or fold recursion]' \
	"(--python-only)--kernel-frames[add the kernel's frames]" \
	'--capture=[how to read a running thread]:way:(auto kernel ptrace)' \
	'--no-cache[have libunwind step every frame]' \
	'--debug[write a log for a bug report]' \
	'(* --subprocesses)--core=[read a core file instead of a process]:core file:_files' \
	'(--core --subprocesses)*--from=[read saved dumps instead of a process]:saved dumps:_files' \
	'--exe=[the program of the core]:program:_files' \
	'--sysroot=[where the files of the core are]:directory:_files -/' \
	'(- *)'{-h,--help}'[show the help]' \
	'(- *)--version[show the version]' \
	'*:process id:_pids'
