#include "stack/sites.h"

static const char *const system_libraries[] = {
	"libc.so*",  "libc-[0-9]*", "libpthread[.-]*", "libm.so*", "libm-[0-9]*", "librt[.-]*",
	"ld-linux*", "ld-[0-9]*",   "ld-musl*",	       "\\[vdso]", NULL,
};
static const char *const ffi_libraries[] = { "libffi[.-]*", NULL };
static const char *const startup_functions[] = {
	"_start", "_start_c", "__libc_start_*", "libc_start_main*", "start_thread*",
	"clone",  "clone3",   "__clone*",	"thread_start",	    NULL,
};

static struct mf_site_record *intern(struct mf_sites *sites, const struct mf_site_key *key)
{
	// A key whose hash is taken moves on to the next hash.
	uint64_t hash = mf_hash_bytes(key, sizeof *key);
	struct mf_site_record *site;
	for (; (site = mf_map_get(&sites->by_key, hash)); hash++)
		if (memcmp(&site->key, key, sizeof *key) == 0)
			return site;

	site = mf_vec_reserve(&sites->all, sites->all.count + 1) ? mf_malloc(sizeof *site) : NULL;
	if (!site || !mf_map_put(&sites->by_key, hash, site)) {
		free(site);
		return NULL;
	}
	*site = (struct mf_site_record){ .key = *key, .id = (mf_site)sites->all.count };
	sites->all.items[sites->all.count++] = site;
	return site;
}

// A signal frame's pc is a return address with no call before it.
static uint64_t lookup_address(const struct mf_site_key *key)
{
	return mf_code_address(key->pc, key->interrupted || key->flags & MF_FRAME_SIGNAL);
}

uint64_t mf_site_lookup_address(const struct mf_site_key *key)
{
	return lookup_address(key) - key->module->bias;
}

const char *mf_site_runtimes_name(const struct mf_site_record *site, struct mf_pool *strings)
{
	if (!site->namer.find)
		return site->runtimes_name;
	return site->namer.find(site->namer.version, site->key.module->file, mf_site_lookup_address(&site->key),
				strings);
}

// The site is named at once, since its code may be gone by the time that names are wanted.
static struct mf_site_record *generated_site(struct mf_sites *sites, struct mf_site_key key,
					     const struct mf_native_frame *frame)
{
	bool is_plumbing = frame->code_kind == MF_CODE_TRAMPOLINE || frame->code_kind == MF_CODE_COMPILED_PYTHON;
	key.kind = MF_FRAME_JIT;
	if (!is_plumbing || sites->shows_plumbing)
		key.label = frame->label ? frame->label : mf_code_map_find(sites->code_map, lookup_address(&key)).label;
	if (!sites->keeps_generated_pcs) {
		key.pc = 0;
		key.interrupted = false;
	}
	key.is_plumbing = is_plumbing;
	struct mf_site_record *site = intern(sites, &key);
	if (site && frame->code_kind != MF_CODE_GENERATED)
		site->role = is_plumbing ? MF_ROLE_PLUMBING : MF_ROLE_WORK;
	return site;
}

// Fills in what the filter needs to know of a native site in a module.
static void classify(struct mf_site_record *site, const struct mf_sites *sites)
{
	struct mf_modules *modules = sites->modules;
	struct mf_module *module = site->key.module;
	uint64_t address = mf_site_lookup_address(&site->key);
	struct mf_native_facts facts = { 0 };
	if (mf_matches_any(module->file->name, system_libraries))
		facts.role = MF_ROLE_SYSTEM;
	else if (mf_matches_any(module->file->name, ffi_libraries))
		facts.role = MF_ROLE_FFI;
	else
		facts = mf_runtimes_describe(sites->runtimes, module, address + module->bias);
	site->role = facts.role;
	site->is_of_virtual_machine = facts.is_of_virtual_machine;
	site->runtimes_name = facts.name;
	site->only_passes_call = facts.only_passes_call;
	site->namer = facts.namer;

	// Other modules' symbols can be large, and are not needed before the stack is shown.
	if (site->role != MF_ROLE_SYSTEM && module != mf_modules_main(modules))
		return;
	const struct mf_symbol *symbol = mf_file_find_function(module->file, address);
	site->nameless = !symbol;
	site->starts_threads = symbol ? mf_matches_any(symbol->name, startup_functions) :
					mf_modules_is_entry_code(modules, address + module->bias);
}

struct mf_site_record *mf_sites_native(struct mf_sites *sites, const struct mf_native_frame *frame)
{
	// The flags fit beside the pc, whose top bits are all alike.
	uint64_t quick_key = (((frame->pc << 1 | frame->interrupted) << 1 | frame->signal) << 1 | frame->guessed) << 1 |
			     frame->resumed;
	struct mf_site_record *site = frame->code_kind == MF_CODE_IN_FILE ? mf_map_get(&sites->by_pc, quick_key) : NULL;
	if (site && site->key.pc == frame->pc)
		return site;

	struct mf_site_key key = {
		.pc = frame->pc,
		.kind = MF_FRAME_NATIVE,
		.flags = (frame->signal ? MF_FRAME_SIGNAL : 0) | (frame->guessed ? MF_FRAME_GUESSED : 0),
		.interrupted = frame->interrupted,
		.resumed = frame->resumed,
	};
	if (frame->code_kind != MF_CODE_IN_FILE)
		return generated_site(sites, key, frame);
	key.module = mf_modules_find(sites->modules, lookup_address(&key));
	if (!key.module)
		return intern(sites, &key);
	mf_module_load(key.module);
	site = intern(sites, &key);
	if (!site || !mf_map_put(&sites->by_pc, quick_key, site))
		return NULL;
	classify(site, sites);
	return site;
}

struct mf_site_record *mf_sites_python(struct mf_sites *sites, const struct mf_python_frame *frame)
{
	if (frame->gap)
		return mf_sites_gap(sites, frame->gap);
	struct mf_site_key key = {
		.text = frame->function,
		.file = frame->file,
		.readable = frame->readable,
		.line = frame->line,
		.kind = MF_FRAME_PYTHON,
		.flags = (frame->jit_run ? MF_FRAME_JIT_RUN : 0) | (frame->inlined ? MF_FRAME_INLINED : 0) |
			 (frame->is_wrapper ? MF_FRAME_WRAPPER : 0) |
			 (frame->line_approximate && frame->line ? MF_FRAME_LINE_APPROXIMATE : 0),
	};
	return intern(sites, &key);
}

struct mf_site_record *mf_sites_kernel(struct mf_sites *sites, const char *function)
{
	return intern(sites,
		      &(struct mf_site_key){ .text = function, .kind = MF_FRAME_NATIVE, .flags = MF_FRAME_KERNEL });
}

struct mf_site_record *mf_sites_marker(struct mf_sites *sites, const char *function)
{
	return intern(sites,
		      &(struct mf_site_key){ .text = function, .kind = MF_FRAME_NATIVE, .flags = MF_FRAME_MARKER });
}

struct mf_site_record *mf_sites_gap(struct mf_sites *sites, const char *reason)
{
	return intern(sites, &(struct mf_site_key){ .text = reason, .kind = MF_FRAME_GAP });
}

void mf_sites_forget_addresses(struct mf_sites *sites)
{
	mf_map_clear(&sites->by_pc, NULL);
}

void mf_sites_free(struct mf_sites *sites)
{
	MF_EACH(site, &sites->all) {
		free((*site)->frames);
		free(*site);
	}
	mf_vec_free(&sites->all);
	mf_map_free(&sites->by_key, NULL);
	mf_map_free(&sites->by_pc, NULL);
}
