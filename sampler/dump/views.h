// views.h: the ways in which pstack-mixed shows a dump.
#pragma once

#include "dump/dump.h"

void view_text(FILE *stream, struct dump *dump);
void view_tasks(FILE *stream, struct dump *dump);
// The whole dump as one line.
void view_json(FILE *stream, struct dump *dump);
// Adds to the "probable_deadlocks" of such a line, which is replaced.
void view_json_add_cycle(char **line, size_t *size, const struct mf_probable_deadlock *cycle);
