#include "saved/comments.h"

#include "common/clock.h"
#include "common/labels.h"
#include "common/text.h"
#include "formats/pprof_schema.h"
#include "saved/loose.h"

#include <limits.h>
#include <math.h>
#include <regex.h>
#include <string.h>

// As profile_title and profile_summary spell them, and release 0.1.0 did.
#define TITLE "^Process ([1-9][0-9]{0,8})( and [0-9]+ more)?: "
#define RUNTIME "^  \\((CPython|PyPy) (.+)\\)$"
#define SUMMARY \
	"^[0-9]+ samples in [0-9.]+ s at ([0-9.e+-]+) Hz, mode ([a-z]+); ([0-9]+) with a gap, ([0-9]+) dropped, " \
	"([0-9]+) ticks missed(; capture ([a-z]+))?"
enum { TITLE_PID = 1 };
enum { RUNTIME_TITLE = 1, RUNTIME_VERSION };
enum { SUMMARY_RATE = 1, SUMMARY_MODE, SUMMARY_GAPS, SUMMARY_DROPPED, SUMMARY_MISSED, SUMMARY_CAPTURE = 7, GROUPS };

static bool match(const char *pattern, const char *text, regmatch_t groups[GROUPS])
{
	regex_t compiled;
	while (regcomp(&compiled, pattern, REG_EXTENDED) != 0)
		alloc_handle_failure();
	bool matches = regexec(&compiled, text, GROUPS, groups, 0) == 0;
	regfree(&compiled);
	return matches;
}

static bool group_is(const char *text, regmatch_t group, const char *word)
{
	return (size_t)(group.rm_eo - group.rm_so) == strlen(word) && text_starts_with(text + group.rm_so, word);
}

static void read_title(const char *title, const regmatch_t *groups, struct process_info *named)
{
	named->pid = (pid_t)strtol(title + groups[TITLE_PID].rm_so, NULL, 10);
	named->command = alloc_copy(title + groups[0].rm_eo);
	loose_unescape(named->command);
	char *last = NULL;
	for (char *found = named->command; (found = strstr(found, "  (")); found++)
		last = found;
	regmatch_t parts[GROUPS];
	if (!last || !match(RUNTIME, last, parts))
		return;
	last[0] = last[parts[RUNTIME_TITLE].rm_eo] = last[parts[RUNTIME_VERSION].rm_eo] = '\0';
	process_info_add_runtime(named, &(struct mf_runtime_info){ .title = last + parts[RUNTIME_TITLE].rm_so,
								   .version = last + parts[RUNTIME_VERSION].rm_so });
}

// A file that `go tool pprof` has made of several has the summary of each.
static void read_summary(struct reading *reading, const char *summary, const regmatch_t *groups)
{
	static const int group_of[TROUBLES] = {
		[TROUBLE_MISSED] = SUMMARY_MISSED, [TROUBLE_DROPPED] = SUMMARY_DROPPED, [TROUBLE_GAP] = SUMMARY_GAPS
	};
	struct profile *profile = reading->profile;
	// The period is rounded to a nanosecond, which the rate was not.
	double rate = strtod(summary + groups[SUMMARY_RATE].rm_so, NULL);
	if (rate > 0 && fabs(NS_PER_SECOND / rate - NS_PER_SECOND / profile->rate) <= 1)
		profile->rate = reading_rate(reading, rate);
	for (enum mf_mode mode = MF_MODE_CPU; mode <= MF_MODE_GIL; mode++)
		if (group_is(summary, groups[SUMMARY_MODE], label_mode(mode)))
			profile->mode = mode;
	for (enum trouble trouble = 0; trouble < TROUBLES; trouble++)
		profile->stats.total.troubles[trouble] +=
			reading_count(reading, strtoull(summary + groups[group_of[trouble]].rm_so, NULL, 10));
	bool is_kernel = group_is(summary, groups[SUMMARY_CAPTURE], "kernel");
	profile->stats.used_kernel |= is_kernel || group_is(summary, groups[SUMMARY_CAPTURE], "both");
	profile->stats.used_ptrace |= !is_kernel && !group_is(summary, groups[SUMMARY_CAPTURE], "unknown");
}

void comment_read(struct reading *reading, const char *comment, struct process_info *named)
{
	regmatch_t groups[GROUPS];
	if (text_starts_with(comment, PPROF_WARNING_PREFIX))
		reading_add_warning(reading, comment + strlen(PPROF_WARNING_PREFIX));
	else if (!named->pid && match(TITLE, comment, groups))
		read_title(comment, groups, named);
	else if (reading->profile->rate > 0 && match(SUMMARY, comment, groups))
		read_summary(reading, comment, groups);
}
