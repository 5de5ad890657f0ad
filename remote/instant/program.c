// program.c: keeps up with the code in a process: its mappings, its runtime, and all that was learned from them.
#include "elf/header_hash.h"
#include "process/process.h"

// A young process is still loading libraries, and perhaps the interpreter itself.
#define MIN_MAPPINGS_LIFE (5 * MF_MILLISECOND)
#define USUAL_MAPPINGS_LIFE (500 * MF_MILLISECOND)
#define LIFE_FOR_EACH_LISTING_TIME 1000 // so that listing takes a thousandth of a core
#define LONGEST_MAPPINGS_LIFE (2 * MF_SECOND)

void mf_process_outdate_views(struct mf_process *process)
{
	mf_sleepers_forget(&process->sleepers);
	MF_EACH(thread, &process->threads.list)
		(*thread)->stack_is_current = false;
}

void mf_process_set_runtime(struct mf_process *process, struct mf_runtime *runtime)
{
	if (process->runtime == runtime)
		return;
	if (process->runtime)
		process->runtime->ops->detach(process->runtime);
	process->runtime = runtime;
	process->epoch++;
	mf_sites_forget_addresses(&process->sites);
	mf_process_outdate_views(process);
	if (runtime)
		runtime->ops->prepare(runtime, true);
}

static void forget_code(struct mf_process *process)
{
	mf_walker_forget_rules(&process->walker);
	mf_sites_forget_addresses(&process->sites);
}

// `changed` tells whether any code has come or gone.
static struct mf_error *refresh_mappings(struct mf_process *process, bool *changed)
{
	unsigned code_generation = process->modules.code_generation;
	bool code_removed;
	struct mf_error *error = mf_modules_refresh(&process->modules, &code_removed);
	*changed = process->modules.code_generation != code_generation;
	if (error)
		return error;
	if (code_removed)
		forget_code(process);
	mf_code_map_drop_unmapped(process->code_map);
	const struct mf_module *program = mf_modules_main(&process->modules);
	if (program)
		process->program = program->file;
	if (process->runtime && !process->runtime->module->mapped)
		mf_process_set_runtime(process, NULL);
	if (!process->runtime)
		mf_process_set_runtime(process, mf_runtime_find((struct mf_runtime_context){
							&process->modules, process->code_map, &process->strings }));
	return NULL;
}

// A thread that waits in generated code may have its callers now.
struct mf_error *mf_process_refresh_code(struct mf_process *process)
{
	bool changed;
	uint64_t start = mf_now();
	struct mf_error *error = refresh_mappings(process, &changed);
	uint64_t now = mf_now();
	// A thousand threads have two thousand mappings.
	uint64_t life = MF_MAX(USUAL_MAPPINGS_LIFE, (now - start) * LIFE_FOR_EACH_LISTING_TIME);
	process->mappings_expire =
		now + mf_backoff(now - process->image_since, MIN_MAPPINGS_LIFE, MF_MIN(life, LONGEST_MAPPINGS_LIFE));
	if (error)
		return error;
	mf_code_map_review(process->code_map);
	if (process->reviewed_serial == mf_code_map_serial(process->code_map))
		return NULL;
	mf_sleepers_forget(&process->sleepers);
	MF_EACH(thread, &process->threads.list)
		(*thread)->stack_is_current &= (*thread)->view.complete;
	process->reviewed_serial = mf_code_map_serial(process->code_map);
	return NULL;
}

// A real failure shows again in the next round.
bool mf_process_find_new_code(struct mf_process *process, enum mf_suspicion suspicion)
{
	bool changed = false;
	uint64_t start = mf_now();
	if (process->frozen || start < process->mappings_rest_until[suspicion])
		return false;
	mf_error_free(refresh_mappings(process, &changed));
	if (!changed)
		process->mappings_rest_until[suspicion] = mf_rest_until(start);
	return changed;
}

void mf_process_distrust_code(struct mf_process *process)
{
	bool changed;
	mf_modules_note_headers(&process->modules);
	mf_error_free(refresh_mappings(process, &changed));
	mf_modules_accept_patched_headers(&process->modules);
	forget_code(process);
}

struct mf_error *mf_process_start_image(struct mf_process *process)
{
	mf_process_set_runtime(process, NULL);
	forget_code(process);
	mf_sleepers_forget(&process->sleepers);
	mf_threads_clear(&process->threads);
	mf_code_map_reset(process->code_map);
	process->image_since = mf_now();
	return mf_process_refresh_code(process);
}
