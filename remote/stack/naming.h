// naming.h: from a site to the frames that a reader sees. This is where debug information is read.
#pragma once

#include "stack/sites.h"

// Never NULL: without memory the frame is a gap that says so.
const struct mf_frame *mf_name_site(struct mf_site_record *site, struct mf_pool *strings, struct mf_debug_cache *cache);
