#include "stack/readable.h"

void mf_make_readable(const struct mf_site_record *site, const struct mf_naming *naming, struct mf_frame *frames)
{
	(void)naming;
	struct mf_frame *outermost = frames;
	while (outermost->inlined_into)
		outermost++;
	if (site->runtimes_name)
		outermost->readable = (struct mf_readable){ site->runtimes_name, outermost->file, outermost->line };
}
