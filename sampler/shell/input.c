#include "shell/input.h"

#include "common/cli.h"
#include "common/text.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t interrupted;

static void note_interrupt(int signal)
{
	interrupted = 1;
}

// False after a signal. SIGINT is unblocked only during the wait.
static bool wait_for_input(void)
{
	sigset_t open;
	sigprocmask(SIG_BLOCK, NULL, &open);
	sigdelset(&open, SIGINT);
	return ppoll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, NULL, &open) > 0;
}

static char *read_plain(void)
{
	char *line = NULL;
	size_t size = 0;
	if (getline(&line, &size, stdin) >= 0)
		return line;
	free(line);
	return NULL;
}

#ifdef HAVE_READLINE
#include <readline/history.h>
#include <readline/readline.h>

static struct {
	input_completer *complete;
	char *before, *line;
	unsigned next;
	bool is_done;
} editor;

static char *next_match(const char *start, int state)
{
	for (char *word; (word = editor.complete(editor.before, editor.next++)); free(word))
		if (text_starts_with(word, start))
			return word;
	return NULL;
}

static char **list_matches(const char *word, int start, int end)
{
	rl_attempted_completion_over = 1; // no file names
	editor.before = alloc_format("%.*s", start, rl_line_buffer);
	editor.next = 0;
	char **matches = rl_completion_matches(word, next_match);
	free(editor.before);
	return matches;
}

static void accept_line(char *line)
{
	editor.line = line;
	editor.is_done = true;
	rl_callback_handler_remove();
}

static char *read_edited(const char *prompt, input_completer *complete)
{
	editor = (typeof(editor)){ .complete = complete };
	rl_readline_name = "pstack-mixed";
	rl_attempted_completion_function = list_matches;
	rl_persistent_signal_handlers = 1; // to restore the terminal at Ctrl-Z, and to follow the terminal's size
	rl_callback_handler_install(prompt, accept_line);
	while (!editor.is_done && !interrupted) {
		if (wait_for_input())
			rl_callback_read_char();
		else if (rl_pending_signal() == SIGINT)
			interrupted = 1;
		rl_check_signals();
	}
	if (!editor.is_done)
		rl_callback_handler_remove();
	if (editor.line && *editor.line)
		add_history(editor.line);
	return editor.line;
}
#else
static char *read_edited(const char *prompt, input_completer *complete)
{
	fputs(prompt, stdout);
	fflush(stdout);
	return wait_for_input() ? read_plain() : NULL;
}
#endif

char *input_read(const char *prompt, input_completer *complete)
{
	if (!isatty(STDIN_FILENO))
		return read_plain();
	sigset_t interrupt;
	sigset_t previous;
	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	// SIGINT stays caught afterwards, so that Ctrl-C during a command does not end the shell.
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = note_interrupt, .sa_flags = SA_RESTART }, NULL);
	sigprocmask(SIG_BLOCK, &interrupt, &previous);
	interrupted = 0;
	char *line = read_edited(prompt, complete);
	sigprocmask(SIG_SETMASK, &previous, NULL);
	if (!line)
		putchar('\n');
	return !line && interrupted ? alloc_copy("") : line;
}
