#include "common/matcher.h"

#include "common/text.h"

#define MAX_COMPLAINT 128

void matcher_add(struct matcher *matcher, const char *expression)
{
	// Most likely a shell's variable was not set, and every process would be chosen.
	if (!*expression)
		cli_usage_error("--match: the expression is empty");
	regex_t pattern;
	int status = regcomp(&pattern, expression, REG_EXTENDED | REG_NOSUB);
	if (status) {
		char complaint[MAX_COMPLAINT];
		regerror(status, &pattern, complaint, sizeof complaint);
		cli_usage_error("--match: '%s' is not an extended regular expression: %s", expression, complaint);
	}
	list_push(&matcher->patterns, alloc_clone(&pattern, sizeof pattern));
}

bool matcher_accepts_line(const struct matcher *matcher, const char *line)
{
	EACH(pattern, &matcher->patterns)
		if (regexec(*pattern, line, 0, NULL, 0) == 0)
			return true;
	return !matcher->patterns.count;
}

bool matcher_accepts(const struct matcher *matcher, const char *const *command)
{
	char *line = text_join_words(command);
	bool accepts = matcher_accepts_line(matcher, line);
	free(line);
	return accepts;
}

void matcher_free(struct matcher *matcher)
{
	EACH(pattern, &matcher->patterns) {
		regfree(*pattern);
		free(*pattern);
	}
	list_free(&matcher->patterns);
}
