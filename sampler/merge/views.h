// views.h: a merge as text and as JSON.
#pragma once

#include "merge/summary.h"

typedef LIST(const char *) cycle_list; // each as text shows it

void merge_view_text(FILE *stream, const section_list *sections, const struct summary_context *context,
		     const cycle_list *cycles, bool coloured);
// One line for each group.
void merge_view_json(FILE *stream, const section_list *sections, const struct summary_context *context);
