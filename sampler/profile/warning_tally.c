#include "profile/warning_tally.h"

#include <string.h>

#define NUMERALS "0123456789."

static bool are_alike(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, NUMERALS);
		b += strspn(b, NUMERALS);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

void warning_tally_add(struct warning_tally *tally, const char *file, const char *warning)
{
	for (struct warning_kind *kind = tally->kinds; kind < tally->kinds + tally->kind_count; kind++) {
		if (are_alike(kind->warning, warning)) {
			kind->other_files += kind->last_file != file;
			kind->last_file = file;
			return;
		}
	}
	if (tally->kind_count < WARNING_KINDS)
		tally->kinds[tally->kind_count++] = (struct warning_kind){ alloc_copy(warning), file, file, 0 };
	else
		tally->left_out++;
}

void warning_tally_finish(struct warning_tally *tally, struct profile *profile)
{
	for (struct warning_kind *kind = tally->kinds; kind < tally->kinds + tally->kind_count; kind++) {
		list_push(&profile->warnings, kind->other_files ?
						      alloc_format("in %s, and likewise in %zu more: %s",
								   kind->first_file, kind->other_files, kind->warning) :
						      alloc_format("in %s: %s", kind->first_file, kind->warning));
		free(kind->warning);
	}
	if (tally->left_out)
		list_push(&profile->warnings,
			  alloc_format("the files have other warnings too, %zu in all", tally->left_out));
	*tally = (struct warning_tally){ 0 };
}
