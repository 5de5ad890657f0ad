// sites.h: numbers each distinct frame that a stack has held, so that a stack is a list of numbers.
#pragma once

#include "runtime/set.h"

// Keys are compared as bytes, so the struct has no padding.
struct mf_site_key {
	struct mf_module *module;
	uint64_t pc;
	const char *text; // the function of a Python frame, a kernel frame or a marker; a gap's reason
	const char *file;
	const struct mf_jit_label *label;
	const struct mf_readable *readable; // of a Python frame; may be NULL
	int32_t line;
	uint32_t flags; // enum mf_frame_flag
	uint32_t kind;	// enum mf_frame_kind
	uint16_t interrupted;
	bool resumed;	  // native: the pc serves only to name the function
	bool is_plumbing; // generated
};

struct mf_site_record {
	struct mf_site_key key;
	mf_site id;
	// For the filter, and for native frames only.
	enum mf_role role;
	bool starts_threads, nameless, only_passes_call, is_of_virtual_machine;
	const char *runtimes_name; // what the runtime's tables call a function of the runtime's own, or NULL
	struct mf_namer namer;	   // for any other function
	struct mf_frame *frames;   // innermost first; made when first asked for
};

struct mf_sites {
	struct mf_modules *modules;
	struct mf_code_map *code_map;
	const struct mf_runtimes *runtimes;
	bool keeps_generated_pcs, shows_plumbing;
	MF_VEC(struct mf_site_record *) all; // by id
	struct mf_map by_key;
	struct mf_map by_pc; // native frames, while the code stays where it is
};

// These give NULL when memory runs out.
struct mf_site_record *mf_sites_native(struct mf_sites *sites, const struct mf_native_frame *frame);
struct mf_site_record *mf_sites_python(struct mf_sites *sites, const struct mf_python_frame *frame);
// `function` and `reason` must outlive the sites.
struct mf_site_record *mf_sites_kernel(struct mf_sites *sites, const char *function);
struct mf_site_record *mf_sites_marker(struct mf_sites *sites, const char *function);
struct mf_site_record *mf_sites_gap(struct mf_sites *sites, const char *reason);

// For when code was unmapped, or the runtime changed.
void mf_sites_forget_addresses(struct mf_sites *sites);
void mf_sites_free(struct mf_sites *sites);

// The address, as the module counts, that names a native site.
uint64_t mf_site_lookup_address(const struct mf_site_key *key);
// What the runtime's tables call the site's function, or NULL. This may read the module's file.
const char *mf_site_runtimes_name(const struct mf_site_record *site, struct mf_pool *strings);
