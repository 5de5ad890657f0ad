// processes.c: the commands that choose among several saved dumps.
#include "common/text.h"
#include "dump/headings.h"
#include "shell/shell.h"

#include <string.h>

#define RANK_WORD "rank"

void shell_list_processes(struct shell *shell, const char *argument)
{
	int width = snprintf(NULL, 0, "%zu", shell->dump_count);
	for (size_t i = 0; i < shell->dump_count; i++) {
		const struct dump *dump = &shell->dumps[i];
		const struct identity *identity = &dump->identity;
		printf("%c %*zu  %d", dump == shell->dump ? '>' : ' ', width, i + 1, identity->pid);
		if (identity->host) {
			fputs(" on ", stdout);
			text_print(stdout, identity->host);
		}
		if (identity->rank != DUMP_NO_RANK)
			printf(", rank %d,", identity->rank);
		shell_print_whereabouts(dump, dump->sample->threads[0]);
		fputs(": ", stdout);
		heading_print_state(stdout, dump->sample->threads[0]);
		puts(dump->sample->deadlock_count	   ? " (has a deadlock)" :
		     dump->sample->probable_deadlock_count ? " (has a probable deadlock)" :
							     "");
	}
}

// Ids repeat across hosts, and both ids and ranks in dumps of different times. NULL after a message.
static struct dump *find_only(const struct shell *shell, size_t number, bool is_rank)
{
	struct dump *found = NULL;
	size_t matches = 0;
	for (struct dump *dump = shell->dumps; dump < shell->dumps + shell->dump_count; dump++) {
		int own = is_rank ? dump->identity.rank : dump->identity.pid;
		if (own >= 0 && (size_t)own == number && !matches++)
			found = dump;
	}
	const char *what = is_rank ? RANK_WORD : "process";
	if (!matches)
		cli_say("there is no %s %zu; 'processes' lists them", what, number);
	else if (matches > 1)
		cli_say("%zu dumps are of %s %zu; choose one by its number in 'processes'", matches, what, number);
	return matches == 1 ? found : NULL;
}

void shell_choose_process(struct shell *shell, const char *argument)
{
	if (!*argument) {
		shell_greet(shell);
		return;
	}
	bool is_rank = text_starts_with(argument, RANK_WORD);
	const char *digits = argument + (is_rank ? strlen(RANK_WORD) : 0);
	digits += strspn(digits, " \t");
	size_t number = 0;
	if (!*digits) {
		cli_say("usage: process rank N");
		return;
	}
	if (!shell_parse_number(digits, &number))
		return;
	struct dump *dump = !is_rank && number - 1 < shell->dump_count ? &shell->dumps[number - 1] :
									 find_only(shell, number, is_rank);
	if (dump)
		shell_select_dump(shell, dump);
}
