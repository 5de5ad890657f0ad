// readable.h: gives frames the names that their authors would write.
#pragma once

#include "stack/naming_context.h"
#include "stack/sites.h"

// `frames` are the site's, innermost first, and have their raw names. Each was made from one of `places`.
void mf_make_readable(const struct mf_site_record *site, const struct mf_naming *naming,
		      const struct mf_source_place *places, struct mf_frame *frames, size_t count);
