#include "instant/program.h"

#include "elf/debug_cache.h"
#include "elf/header_hash.h"
#include "jit/registry.h"
#include "runtime/signs.h"

// A young process is still loading libraries, and perhaps the interpreter itself.
#define MIN_MAPPINGS_LIFE (5 * MF_MILLISECOND)
#define USUAL_MAPPINGS_LIFE (500 * MF_MILLISECOND)
#define LIFE_FOR_EACH_LISTING_TIME 1000 // so that listing takes a thousandth of a core
#define LONGEST_MAPPINGS_LIFE (2 * MF_SECOND)
#define TIME_TO_START_PYTHON MF_SECOND

struct mf_error *mf_program_init(struct mf_program *program, struct mf_target *target, struct mf_notices *notices,
				 unsigned flags)
{
	*program = (struct mf_program){
		.target = target,
		.notices = notices,
		.flags = flags,
		.modules = { .target = target, .notices = notices },
	};
	program->code_map = mf_code_map_create(&program->modules, &program->strings);
	if (!program->code_map)
		return mf_error_no_memory();
	program->runtimes.context =
		(struct mf_runtime_context){ &program->modules, program->code_map, &program->strings,
					     flags & MF_READABLE_NAMES, flags & MF_PYTHON_ONLY };
	program->sites = (struct mf_sites){ &program->modules, program->code_map, &program->runtimes,
					    .keeps_generated_pcs = true, .shows_plumbing = flags & MF_ALL_FRAMES };
	return mf_walker_init(&program->walker, &program->modules, program->code_map);
}

void mf_program_deinit(struct mf_program *program)
{
	mf_runtimes_clear(&program->runtimes);
	mf_map_free(&program->replaced_headers, NULL);
	mf_map_free(&program->native_entries, free);
	mf_name_cache_free(&program->name_cache);
	mf_sites_free(&program->sites);
	mf_walker_deinit(&program->walker);
	mf_code_map_destroy(program->code_map);
	mf_modules_free(&program->modules);
	mf_pool_free(&program->strings);
}

void mf_program_use_cache(struct mf_program *program, struct mf_debug_cache *cache)
{
	program->cache = cache;
	program->modules.debug_search.shares = cache ? &cache->shares : NULL;
}

// The first sample in generated code asks every module for its lists of such code. Nothing else that a sample needs
// takes longer for a larger file.
static void learn_ahead(struct mf_program *program)
{
	if (program->cache && program->purpose == MF_FOR_SAMPLE && !(program->flags & MF_PYTHON_ONLY))
		mf_learner_seek_symbols(&program->cache->learner, &program->modules, mf_registry_symbols);
}

void mf_program_set_purpose(struct mf_program *program, enum mf_purpose purpose)
{
	if (purpose == program->purpose)
		return;
	program->generation++;
	program->purpose = purpose;
	program->sites.keeps_generated_pcs = purpose == MF_FOR_DUMP;
	program->modules.debug_search.in_haste = purpose == MF_FOR_SAMPLE;
	learn_ahead(program);
}

bool mf_program_unwinds(const struct mf_program *program)
{
	return !(program->flags & MF_PYTHON_ONLY) || (program->runtimes.python_count > 1 && !mf_why_no_native_frames());
}

static void forget_addresses(struct mf_program *program)
{
	mf_walker_forget_rules(&program->walker);
	mf_sites_forget_addresses(&program->sites);
}

bool mf_program_refresh_runtimes(struct mf_program *program)
{
	unsigned generation = program->runtimes.generation;
	mf_runtimes_refresh(&program->runtimes);
	if (program->runtimes.generation == generation)
		return false;
	// The runtimes decide the role of a native site.
	mf_sites_forget_addresses(&program->sites);
	program->generation++;
	return true;
}

// `changed` tells whether any code has come or gone.
static struct mf_error *refresh_mappings(struct mf_program *program, bool *changed)
{
	unsigned code_generation = program->modules.code_generation;
	bool code_removed;
	struct mf_error *error = mf_modules_refresh(&program->modules, &code_removed);
	*changed = program->modules.code_generation != code_generation;
	if (error)
		return error;
	if (code_removed)
		forget_addresses(program);
	mf_code_map_drop_unmapped(program->code_map);
	const struct mf_module *executable = mf_modules_main(&program->modules);
	if (executable)
		program->executable = executable->file;
	if (*changed)
		mf_log(&program->notices->log, "mappings listed: %zu, of which %zu are modules%s; the executable is %s",
		       program->target->mappings.list.count, program->modules.mapped.count,
		       code_removed ? ", and some code has gone" : "",
		       executable ? executable->file->path : "not known");
	learn_ahead(program);
	mf_program_refresh_runtimes(program);
	program->listed_at = mf_now();
	return NULL;
}

struct mf_error *mf_program_refresh(struct mf_program *program)
{
	bool changed;
	uint64_t start = mf_now();
	struct mf_error *error = refresh_mappings(program, &changed);
	uint64_t now = mf_now();
	// A thousand threads have two thousand mappings.
	uint64_t life = MF_MAX(USUAL_MAPPINGS_LIFE, (now - start) * LIFE_FOR_EACH_LISTING_TIME);
	program->mappings_expire =
		now + mf_backoff(now - program->started_at, MIN_MAPPINGS_LIFE, MF_MIN(life, LONGEST_MAPPINGS_LIFE));
	if (!error)
		mf_code_map_review(program->code_map);
	return error;
}

// A failure to list the mappings shows again at the next refresh.
bool mf_program_find_new_code(struct mf_program *program, enum mf_suspicion suspicion)
{
	bool changed = false;
	uint64_t start = mf_now();
	if (!program->target->is_running || start < program->mappings_rest_until[suspicion])
		return false;
	mf_error_free(refresh_mappings(program, &changed));
	if (!changed)
		program->mappings_rest_until[suspicion] = mf_rest_until(start);
	return changed;
}

static bool may_be_starting(struct mf_program *program)
{
	if (program->purpose != MF_FOR_SAMPLE || program->listed_at - program->started_at >= TIME_TO_START_PYTHON)
		return false;
	struct mf_identity identity;
	program->was_seen_to_start = program->was_seen_to_start ||
				     !program->target->ops->identify(program->target, &identity) ||
				     mf_clock(CLOCK_REALTIME) < identity.started_at + TIME_TO_START_PYTHON +
									(mf_now() - program->started_at);
	return program->was_seen_to_start;
}

void mf_program_notice_unread_python(struct mf_program *program)
{
	struct mf_runtimes *runtimes = &program->runtimes;
	if (runtimes->python_count || runtimes->has_excuse || program->has_sought_signs)
		return;
	bool is_young = may_be_starting(program);
	program->has_sought_signs = !is_young;
	const struct mf_module *sign = mf_find_sign_of_python(runtimes, is_young);
	if (!sign || !mf_module_is_in_place(sign))
		return;
	runtimes->has_excuse = true;
	mf_notice(
		program->notices,
		"this looks like Python, as it has loaded %s, but no running interpreter was found, so only native frames are shown",
		sign->file->path);
}

void mf_program_distrust_code(struct mf_program *program)
{
	bool changed;
	mf_modules_note_headers(&program->modules);
	mf_error_free(refresh_mappings(program, &changed));
	mf_modules_accept_patched_headers(&program->modules);
	forget_addresses(program);
}

struct mf_error *mf_program_start(struct mf_program *program)
{
	mf_runtimes_clear(&program->runtimes);
	forget_addresses(program);
	mf_code_map_reset(program->code_map);
	program->generation++;
	mf_map_clear(&program->replaced_headers, NULL);
	program->was_seen_to_start = program->started_at != 0;
	program->started_at = mf_now();
	program->has_sought_signs = false;
	// A listing that met the exec was in vain, and the new program has its libraries yet to load.
	memset(program->mappings_rest_until, 0, sizeof program->mappings_rest_until);
	return mf_program_refresh(program);
}
