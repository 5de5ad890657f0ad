#include "record/replay.h"

#include "record/outputs.h"
#include "saved/saved.h"

bool replay(const struct options *options)
{
	struct outputs outputs;
	struct profile *whole =
		outputs_check(&outputs, options) ? saved_load(options->sources.items, options->sources.count) : NULL;
	bool written = whole && outputs_write(&outputs, whole);
	if (whole)
		outputs_warn(&outputs, whole);
	profile_destroy(whole);
	outputs_free(&outputs);
	return written;
}
