#include "common/text.h"
#include "dump/headings.h"
#include "dump/views.h"
#include "shell/shell.h"

#include <ctype.h>

#define LISTED_LINES 10

bool shell_parse_number(const char *argument, size_t *number)
{
	char *end = NULL;
	if (*argument)
		*number = isdigit((unsigned char)*argument) ? strtoul(argument, &end, 10) : 0;
	if (!*argument || (end && !*end))
		return true;
	cli_say("'%s' is not a number", argument);
	return false;
}

static struct stack_style style_of(const struct shell *shell)
{
	struct stack_style style = stack_style_for(shell->dump);
	style.numbered = true;
	style.selected = shell->frame;
	return style;
}

static bool has_frames(const struct shell *shell)
{
	if (!shell->stack.lines.count)
		cli_say("this thread has no frames");
	return shell->stack.lines.count > 0;
}

static void select_frame(struct shell *shell, size_t frame)
{
	shell->frame = frame;
	shell->next_listed = 0;
	struct stack_style style = style_of(shell);
	stack_print_line(stdout, shell->dump, &shell->stack, frame, &style);
	stack_print_source(stdout, shell->dump, shell->stack.lines.items[frame].frame);
}

static bool is_run_by_runtime(const struct mf_frame *frame)
{
	return frame->kind == MF_FRAME_PYTHON || frame->language;
}

void shell_print_whereabouts(const struct dump *dump, const struct mf_thread *thread)
{
	const struct mf_frame *shown = NULL;
	for (size_t i = 0; i < thread->depth && !(shown && is_run_by_runtime(shown)); i++) {
		const struct mf_frame *frame = dump_frame(dump, thread->sites[i]);
		shown = !shown || is_run_by_runtime(frame) ? frame : shown;
	}
	struct label_buffer buffer;
	if (shown) {
		struct mf_frame readable = label_readable(shown);
		fputs(" in ", stdout);
		text_print(stdout, label_function(&readable, LABEL_INSTRUCTION, &buffer));
	}
}

static void list_threads(struct shell *shell, const char *argument)
{
	const struct mf_sample *sample = shell->dump->sample;
	int width = snprintf(NULL, 0, "%zu", sample->thread_count);
	for (size_t i = 0; i < sample->thread_count; i++) {
		printf("%c %*zu  %d", i == shell->thread ? '>' : ' ', width, i + 1, sample->threads[i]->tid);
		heading_print_name(stdout, shell->dump->names.items, &(struct group){ { &i, 1, 1 } });
		shell_print_whereabouts(shell->dump, sample->threads[i]);
		fputs(": ", stdout);
		heading_print_state(stdout, sample->threads[i]);
		bool is_stuck = dump_is_stuck(shell->dump, sample->threads[i]);
		puts(sample->threads[i]->deadlocked ? " (deadlocked)" : is_stuck ? " (probably deadlocked)" : "");
	}
}

// Gives the thread's index, or the count of threads if no thread has the id.
static size_t find_tid(const struct mf_sample *sample, size_t tid)
{
	size_t index = 0;
	while (index < sample->thread_count && (size_t)sample->threads[index]->tid != tid)
		index++;
	return index;
}

static void choose_thread(struct shell *shell, const char *argument)
{
	const struct mf_sample *sample = shell->dump->sample;
	size_t number = shell->thread + 1;
	if (!shell_parse_number(argument, &number))
		return;
	size_t index = number - 1 < sample->thread_count ? number - 1 : find_tid(sample, number);
	if (index == sample->thread_count) {
		cli_say("there is no thread %s; 'threads' lists them", argument);
		return;
	}
	if (*argument)
		shell_select_thread(shell, index);
	heading_print_threads(stdout, shell->dump, &(struct group){ { &index, 1, 1 } });
	if (shell->stack.lines.count)
		select_frame(shell, shell->frame);
}

static void backtrace(struct shell *shell, const char *argument)
{
	if (strcmp(argument, "all") == 0) {
		view_text(stdout, shell->dump);
	} else if (*argument) {
		cli_say("usage: bt [all]");
	} else if (has_frames(shell)) {
		struct stack_style style = style_of(shell);
		stack_widen(&style, &shell->stack);
		stack_print(stdout, shell->dump, &shell->stack, &style);
	}
}

static void move(struct shell *shell, const char *argument, bool outwards)
{
	size_t steps = 1;
	if (!has_frames(shell) || !shell_parse_number(argument, &steps))
		return;
	size_t room = outwards ? shell->stack.lines.count - 1 - shell->frame : shell->frame;
	if (steps && !room) {
		cli_say("this is the %s frame", outwards ? "outermost" : "innermost");
		return;
	}
	steps = steps < room ? steps : room;
	select_frame(shell, outwards ? shell->frame + steps : shell->frame - steps);
}

static void up(struct shell *shell, const char *argument)
{
	move(shell, argument, true);
}

static void down(struct shell *shell, const char *argument)
{
	move(shell, argument, false);
}

static void choose_frame(struct shell *shell, const char *argument)
{
	size_t frame = shell->frame;
	if (!has_frames(shell) || !shell_parse_number(argument, &frame))
		return;
	if (frame < shell->stack.lines.count)
		select_frame(shell, frame);
	else
		cli_say("there is no frame %s; the outermost is %zu", argument, shell->stack.lines.count - 1);
}

static void print_listed_line(const struct mf_frame *frame, size_t line, const char *text)
{
	const char *mark = frame->flags & MF_FRAME_LINE_APPROXIMATE ? "~" : ">";
	printf("%s%4zu  ", line == (size_t)frame->line ? mark : " ", line);
	text_print(stdout, text);
	putchar('\n');
}

// This machine's file of that name may be another.
static void list_saved(struct dump *dump, const struct mf_frame *frame, size_t line)
{
	const char *text = line == (size_t)frame->line ? dump_source_line(dump, frame) : NULL;
	if (text)
		print_listed_line(frame, line, text);
	cli_say("a saved dump has only the source lines of its frames%s",
		dump->saved->lines.count ? "" : ", and only if it was saved with --source");
}

static void list(struct shell *shell, const char *argument)
{
	if (!has_frames(shell))
		return;
	struct mf_frame readable = label_readable(shell->stack.lines.items[shell->frame].frame);
	const struct mf_frame *frame = &readable;
	size_t middle = (size_t)frame->line;
	if (!shell_parse_number(argument, &middle))
		return;
	if (!source_is_named(frame)) {
		cli_say("this frame %s; 'up' selects its caller",
			frame->file ? "does not say where its source file is" : "has no source file");
		return;
	}
	if (shell->dump->saved) {
		list_saved(shell->dump, frame, middle);
		return;
	}
	struct source *source = sources_get(&shell->dump->sources, shell->dump->process, frame);
	if (!source->text) {
		cli_say("%s", source->complaint);
		source->was_reported = true;
		return;
	}
	size_t first = middle > LISTED_LINES / 2 ? middle - LISTED_LINES / 2 : 1;
	first = shell->next_listed && !*argument ? shell->next_listed : first;
	if (first > source->text->line_count)
		cli_say("%s has only %zu lines", frame->file, source->text->line_count);
	for (size_t line = first; line - first < LISTED_LINES && line <= source->text->line_count; line++) {
		print_listed_line(frame, line, dump_edit_source(shell->dump, source->text->lines[line - 1]));
		shell->next_listed = line + 1;
	}
}

static bool renew(struct shell *shell)
{
	struct dump *dump = shell->dump;
	pid_t tid = dump->sample->threads[shell->thread]->tid;
	struct mf_error *error = dump_renew(dump);
	if (error) {
		cli_say("%s; the old snapshot is kept", mf_error_message(error));
		mf_error_free(error);
		return false;
	}
	shell_select_thread(shell, find_tid(dump->sample, (size_t)tid) % dump->sample->thread_count);
	return true;
}

static void refresh(struct shell *shell, const char *argument)
{
	if (shell->dump->saved)
		cli_say("a saved dump cannot be taken anew; run pstack-mixed on the process itself");
	else if (renew(shell))
		shell_greet(shell);
}

// Finding greenlets can be slow, so tasks are read only once the user asks for them.
static void tasks(struct shell *shell, const char *argument)
{
	struct dump *dump = shell->dump;
	if (dump->saved && !(dump->wants & MF_WANT_TASKS)) {
		cli_say("this dump has no tasks; they are saved only with --tasks");
		return;
	}
	if (!(dump->wants & MF_WANT_TASKS)) {
		dump->wants |= MF_WANT_TASKS;
		if (!renew(shell)) {
			dump->wants &= ~(unsigned)MF_WANT_TASKS;
			return;
		}
		fputs(dump->options->core ? "" : "Took a new snapshot, with tasks.\n", stdout);
	}
	view_tasks(stdout, dump);
}

static void show_variables(struct shell *shell, const char *name)
{
	if (!(shell->dump->wants & MF_WANT_LOCALS)) {
		cli_say("this dump has no variables: --locals was not given when saving, or found none");
		return;
	}
	if (!has_frames(shell))
		return;
	size_t index = shell->frame;
	while (index < shell->stack.lines.count && shell->stack.lines.items[index].frame->kind != MF_FRAME_PYTHON)
		index++;
	if (index == shell->stack.lines.count) {
		cli_say("no Python frame is selected, or older than the selected frame");
		return;
	}
	if (index != shell->frame)
		select_frame(shell, index);
	size_t shown = 0;
	for (const struct mf_variable *variable = shell->stack.lines.items[index].locals; variable;
	     variable = variable->next) {
		if (!*name || strcmp(name, variable->name) == 0) {
			stack_print_variable(stdout, "", variable);
			shown++;
		}
	}
	if (!shown && *name)
		cli_say("this frame has no variable '%s'", name);
	else if (!shown)
		puts("No variables.");
}

static void print(struct shell *shell, const char *argument)
{
	if (*argument)
		show_variables(shell, argument);
	else
		cli_say("usage: print NAME");
}

static void help(struct shell *shell, const char *argument)
{
	enum { USAGE_WIDTH = 24 };
	for (const struct shell_command *command = shell_commands; command->name; command++)
		printf("  %s %-*s%s\n", command->name, USAGE_WIDTH - (int)strlen(command->name), command->argument,
		       command->help);
}

static void quit(struct shell *shell, const char *argument)
{
	shell->has_ended = true;
}

const struct shell_command shell_commands[] = {
	{ "processes", "", "list the dumps that --from has read", shell_list_processes },
	{ "process", "[N | rank N]", "select one, by its number in that list, its id or its rank",
	  shell_choose_process },
	{ "threads", "", "list the threads, and what each waits for", list_threads },
	{ "thread", "[N]", "select a thread, by its number in that list or by its id", choose_thread },
	{ "bt", "[all]", "show the stack of the selected thread, or of all", backtrace },
	{ "up", "[N]", "select the caller", up },
	{ "down", "[N]", "select the frame that this one called", down },
	{ "frame", "[N]", "select a frame by its number", choose_frame },
	{ "list", "[LINE]", "show the source around the frame's line, and then what follows", list },
	{ "locals", "", "show the variables of the selected Python frame, or of the next older one", show_variables },
	{ "print", "NAME", "show one of them", print },
	{ "tasks", "", "show suspended asyncio tasks and parked greenlets", tasks },
	{ "refresh", "", "take a new snapshot", refresh },
	{ "sample", "TIME [MODE]", "profile the process, as in 'sample 10s'; MODE is cpu, wall or gil", shell_sample },
	{ "help", "", "show this list", help },
	{ "quit", "", "leave; so does Ctrl-D", quit },
	{ 0 },
};
