#include "instant/libraries.h"

#include "elf/header_hash.h"
#include "names/name.h"
#include "runtime/signs.h"

// A header stays in the hints after its library has gone, since the next library is likeliest to get that address.
#define MAX_ABSENCES 100
// Any more libraries on one stack are checked again for each of their frames.
#define MAX_CHECKED 32
#define LONGEST_WATCH (10 * MF_MILLISECOND)
#define PAUSE_IN_WATCH (100 * MF_MICROSECOND)
// On a stack with more libraries than the hints hold, some header may never be in the kernel's copy.
#define LONGEST_WAIT_FOR_HEADER (500 * MF_MILLISECOND)

void mf_copy_library_headers(struct mf_hints *hints, struct mf_snapshot *snapshot)
{
	MF_EACH_IN(header, hints->headers) {
		if (!header->address || mf_snapshot_read(snapshot, header->address, NULL, MF_HASHED_HEADER_SIZE))
			header->absences = 0;
		else if (++header->absences == MAX_ABSENCES)
			header->address = 0;
	}
}

void mf_plan_library_headers(const struct mf_hints *hints, struct mf_plan *plan)
{
	MF_EACH_IN(header, hints->headers)
		if (header->address)
			mf_plan_copy(plan, mf_number(header->address), MF_HASHED_HEADER_SIZE, MF_NEXT_STEP);
}

static bool is_remembered(const struct mf_hints *hints, uint64_t address)
{
	MF_EACH_IN(header, hints->headers)
		if (header->address == address)
			return true;
	return false;
}

static void remember(struct mf_hints *hints, uint64_t address)
{
	hints->headers[hints->headers_seen++ % MF_REMEMBERED_HEADERS] =
		(struct mf_remembered_header){ .address = address };
}

// The kernel's copy is old enough for the library to have gone and come back since. A program that does that does it
// again and again, so we watch for as long as the copy is old.
static bool stays_in_place(struct mf_module *module, uint64_t taken_at)
{
	uint64_t now = mf_now();
	for (uint64_t end = now + MF_MIN(now - taken_at, LONGEST_WATCH); mf_now() < end; mf_sleep(PAUSE_IN_WATCH))
		if (!mf_module_is_in_place(module))
			return false;
	return true;
}

// CPython never unloads an extension, and a library that others link against has a soname.
static bool is_plugin(struct mf_module *module)
{
	const struct mf_file *file = module->file;
	return mf_ends_with(file->name, ".so") && !mf_is_name_of_extension(file->name) &&
	       !(mf_module_load(module) && mf_image_has_soname(&file->image));
}

void mf_remember_plugins(struct mf_program *program, struct mf_hints *hints)
{
	MF_EACH(entry, &program->modules.mapped) {
		struct mf_module *module = entry->module;
		if (is_plugin(module) && module->header && !is_remembered(hints, module->header))
			remember(hints, module->header);
	}
}

// A watch can miss a swap, as when the process gets no CPU meanwhile. That risk is too great for a plugin.
static bool must_wait_for_header(struct mf_module *module, uint64_t taken_at)
{
	return !module->kernel_has_copied_header && taken_at < module->met_at + LONGEST_WAIT_FOR_HEADER &&
	       is_plugin(module);
}

static mf_doubts check_copied_header(struct mf_module *module, const unsigned char *bytes, bool is_kernels)
{
	if (mf_hash_bytes(bytes, MF_HASHED_HEADER_SIZE) != module->header_hash)
		return MF_DOUBT_LIBRARY_REPLACED;
	module->kernel_has_copied_header |= is_kernels;
	return 0;
}

static mf_doubts check_library(struct mf_program *program, struct mf_hints *hints, struct mf_snapshot *snapshot,
			       struct mf_module *module)
{
	unsigned char bytes[MF_HASHED_HEADER_SIZE];
	if (mf_module_was_missed(module))
		return MF_DOUBT_LIBRARY_REPLACED;
	if (!module->header)
		return 0;
	if (!is_remembered(hints, module->header))
		remember(hints, module->header);
	else if (mf_snapshot_read(snapshot, module->header, bytes, sizeof bytes))
		return check_copied_header(module, bytes, snapshot->taken_at);
	// Reading a new library's file takes long enough for another library to have come and gone since the stop.
	bool is_new = !module->met_at;
	if (is_new)
		module->met_at = mf_now();
	if (!mf_module_is_in_place(module))
		return MF_DOUBT_LIBRARY_REPLACED;
	if (!snapshot->taken_at)
		return is_new ? MF_DOUBT_NEW_LIBRARY : 0;
	if (mf_map_get(&program->replaced_headers, module->header) || must_wait_for_header(module, snapshot->taken_at))
		return MF_DOUBT_NEW_LIBRARY;
	return is_new && !stays_in_place(module, snapshot->taken_at) ? MF_DOUBT_LIBRARY_REPLACED : 0;
}

struct checked {
	const struct mf_module *modules[MAX_CHECKED];
	size_t count;
};

// False if the module was there already.
static bool add_checked(struct checked *checked, const struct mf_module *module)
{
	for (size_t i = 0; i < checked->count; i++)
		if (checked->modules[i] == module)
			return false;
	if (checked->count < MAX_CHECKED)
		checked->modules[checked->count++] = module;
	return true;
}

mf_doubts mf_check_libraries(struct mf_program *program, struct mf_hints *hints, struct mf_snapshot *snapshot,
			     const struct mf_merged_stack *merged)
{
	// The executable cannot be unloaded.
	struct checked checked = { { mf_modules_main(&program->modules) }, 1 };
	mf_doubts doubts = 0;
	MF_EACH(frame, &merged->frames) {
		struct mf_module *module = frame->site->key.module;
		if (!module || frame->site->role != MF_ROLE_FOREIGN || !add_checked(&checked, module))
			continue;
		mf_doubts own = check_library(program, hints, snapshot, module);
		if (own & MF_DOUBT_LIBRARY_REPLACED)
			mf_map_put(&program->replaced_headers, module->header, program);
		doubts |= own;
	}
	return doubts;
}
