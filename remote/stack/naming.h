// naming.h: gives a site its function, file and line.
#pragma once

#include "stack/naming_context.h"
#include "stack/sites.h"

// The innermost of the site's frames, of which inlining can make several. Never NULL.
const struct mf_frame *mf_name_site(struct mf_site_record *site, const struct mf_naming *naming);
