// readable.h: gives frames the names that their authors would write.
#pragma once

#include "stack/naming.h"

// `frames` are the site's, innermost first, and have their raw names.
void mf_make_readable(const struct mf_site_record *site, const struct mf_naming *naming, struct mf_frame *frames);
