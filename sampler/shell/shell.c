#include "shell/shell.h"

#include "common/text.h"
#include "dump/headings.h"
#include "shell/input.h"

#include <string.h>
#include <unistd.h>

#define SPACE " \t\r\n"

// The shell that `complete` works for, since readline passes no argument of ours to its callbacks.
static const struct shell *completing;

// Finds a command by its name, by a prefix that fits no other command, or by a short form.
static const struct shell_command *find_command(const char *word, size_t length)
{
	static const char *const short_forms[][2] = {
		{ "t", "thread" }, { "l", "list" },  { "where", "bt" }, { "backtrace", "bt" }, { "exit", "quit" },
		{ "?", "help" },   { "p", "print" }, { "pr", "print" }, { "proc", "process" }
	};
	for (size_t i = 0; i < COUNT(short_forms); i++) {
		if (strlen(short_forms[i][0]) == length && strncmp(short_forms[i][0], word, length) == 0) {
			word = short_forms[i][1];
			length = strlen(word);
		}
	}
	const struct shell_command *found = NULL;
	size_t matches = 0;
	for (const struct shell_command *command = shell_commands; command->name; command++) {
		if (strncmp(command->name, word, length) != 0)
			continue;
		if (!command->name[length])
			return command;
		found = command;
		matches++;
	}
	return matches == 1 ? found : NULL;
}

static char *complete(const char *before, unsigned index)
{
	before += strspn(before, SPACE);
	if (!*before)
		return alloc_copy(shell_commands[index].name);
	const struct shell_command *command = find_command(before, strcspn(before, SPACE));
	const struct mf_sample *sample = completing->dump->sample;
	if (command && strcmp(command->name, "thread") == 0 && index < sample->thread_count)
		return alloc_format("%d", sample->threads[index]->tid);
	if (!command || strcmp(command->name, "print") != 0 || !completing->stack.lines.count)
		return NULL;
	const struct mf_variable *variable = completing->stack.lines.items[completing->frame].locals;
	for (; variable && index; index--)
		variable = variable->next;
	return variable ? text_escape(variable->name) : NULL;
}

static void execute(struct shell *shell, char *line)
{
	for (size_t length = strlen(line); length && strchr(SPACE, line[length - 1]);)
		line[--length] = '\0';
	line += strspn(line, SPACE);
	size_t length = strcspn(line, SPACE);
	if (!length || line[0] == '#')
		return;
	const char *argument = line + length + strspn(line + length, SPACE);
	const struct shell_command *command = find_command(line, length);
	if (!command)
		cli_say("no command '%.*s'; 'help' lists them", (int)length, line);
	else if (*argument && !*command->argument)
		cli_say("'%s' takes no argument", command->name);
	else
		command->run(shell, argument);
}

void shell_select_thread(struct shell *shell, size_t thread)
{
	stack_free(&shell->stack);
	shell->thread = thread;
	shell->stack = stack_of(shell->dump, shell->dump->sample->threads[thread]);
	shell->frame = shell->next_listed = 0;
}

void shell_greet(struct shell *shell)
{
	heading_print_process(stdout, shell->dump);
	putchar('\n');
	heading_print_threads(stdout, shell->dump, &(struct group){ { &shell->thread, 1, 1 } });
}

static size_t first_thread_to_show(const struct dump *dump)
{
	const struct mf_sample *sample = dump->sample;
	if (sample->deadlock_count)
		return dump_index_of(dump, sample->deadlocks[0]->threads[0]);
	for (size_t i = 0; i < sample->thread_count; i++)
		if (dump_is_stuck(dump, sample->threads[i]))
			return i;
	return 0;
}

void shell_select_dump(struct shell *shell, struct dump *dump)
{
	shell->dump = dump;
	shell_select_thread(shell, first_thread_to_show(dump));
	shell_greet(shell);
}

static void print_hint(const struct shell *shell)
{
	if (shell->dump_count > 1)
		printf("This is the first of %zu dumps, which 'processes' lists. ", shell->dump_count);
	else if (!shell->dump->saved && !shell->dump->options->core)
		fputs("This is a snapshot, and the process runs on. ", stdout);
	puts("'help' lists the commands.");
}

void shell_run(struct dump *dumps, size_t count)
{
	struct shell shell = { .dumps = dumps, .dump_count = count };
	completing = &shell;
	shell_select_dump(&shell, dumps);
	if (isatty(STDIN_FILENO))
		print_hint(&shell);
	while (!shell.has_ended && fflush(stdout) == 0) {
		if (shell.dump->process)
			cli_report_notices(shell.dump->process);
		sources_report(&shell.dump->sources);
		char *line = input_read("(mixed) ", complete);
		if (!line)
			break;
		execute(&shell, line);
		free(line);
	}
	stack_free(&shell.stack);
	completing = NULL;
}
