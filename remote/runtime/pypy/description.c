#include "runtime/pypy/description.h"

#include "runtime/pypy/startup.h"

#include <stdio.h>

#define TYPE_ID_MASK UINT32_MAX
#define RING_HEAD_TAG UINT32_MAX // where a thread has MF_PYPY_THREAD_READY
#define MAX_KEPT_OUT_FIELDS 6
#define MOVING_READ_TRIES 3
#define VERSION_BANNER "\n[PyPy "
#define MAX_VERSION_LINE 256

#define FRAME "pypy.interpreter.pyframe.PyFrame.inst_"
#define CODE "pypy.interpreter.pycode.PyCode.inst_"
#define BASE_CODE "pypy.interpreter.eval.Code.inst_"

static const char *const field_names[MF_PYPY_FIELDS] = {
	[MF_PYPY_FRAME_CODE] = FRAME "pycode",
	[MF_PYPY_FRAME_CALLER] = FRAME "f_backref",
	[MF_PYPY_FRAME_POSITION] = FRAME "last_instr",
	[MF_PYPY_CONTEXT_TOP_FRAME] = "pypy.interpreter.executioncontext.ExecutionContext.inst_topframeref",
	[MF_PYPY_CODE_NAME] = BASE_CODE "co_name",
	[MF_PYPY_CODE_HIDDEN] = BASE_CODE "hidden_applevel",
	[MF_PYPY_CODE_FILE] = CODE "co_filename",
	[MF_PYPY_CODE_FIRST_LINE] = CODE "co_firstlineno",
	[MF_PYPY_CODE_ID] = CODE "_vmprof_unique_id",
	[MF_PYPY_CODE_LNOTAB] = CODE "co_lnotab",
	[MF_PYPY_CODE_LINETABLE] = CODE "co_linetable",
	[MF_PYPY_CODE_QUALIFIED_NAME] = CODE "co_qualname",
	[MF_PYPY_FRAME_FINISHED] = FRAME "frame_finished_execution",
};

// In a descriptor the name is the last pointer but one, and the field's offset follows the name.
static uint32_t name_offset(const struct mf_pypy_description *description)
{
	const struct mf_pypy_type *type = description->types.of_kind[MF_PYPY_FIELD_DESCR];
	return type->pointer_count >= 2 ? type->pointers[type->pointer_count - 2] : 0;
}

static bool describes_field(const struct mf_pypy_description *description, const struct mf_pypy_segment *segment,
			    uint64_t descriptor, const char *name)
{
	size_t length = strlen(name);
	const unsigned char *field = mf_pypy_segment_at(segment, descriptor + name_offset(description), 2 * MF_WORD);
	const unsigned char *string =
		field ? mf_pypy_segment_at(segment, mf_load_word(field), MF_PYPY_STRING_BYTES + length) : NULL;
	return string && mf_load_word(string + MF_PYPY_STRING_LENGTH) == length &&
	       memcmp(string + MF_PYPY_STRING_BYTES, name, length) == 0;
}

static const char *find_fields(struct mf_pypy_description *description, struct mf_pypy_segment *segment)
{
	uint32_t id = description->types.of_kind[MF_PYPY_FIELD_DESCR]->id;
	for (uint64_t at = 0; mf_pypy_segment_find(segment, id, TYPE_ID_MASK, &at);) {
		for (size_t i = 0; i < MF_PYPY_FIELDS; i++) {
			if (description->fields[i].descriptor ||
			    !describes_field(description, segment, at, field_names[i]))
				continue;
			description->fields[i].descriptor = at;
			description->fields[i].offset =
				(uint32_t)mf_pypy_segment_word(segment, at + name_offset(description) + MF_WORD);
		}
	}
	for (size_t i = 0; i < MF_PYPY_REQUIRED_FIELDS; i++)
		if (!description->fields[i].descriptor)
			return field_names[i];

	const struct mf_pypy_type *guard = description->types.of_kind[MF_PYPY_GUARD];
	description->guard.constants = mf_pypy_tail_offset(guard, "inst_rd_consts");
	description->guard.numbering = mf_pypy_tail_offset(guard, "inst_rd_numb");
	description->guard.virtuals = mf_pypy_tail_offset(guard, "inst_rd_virtuals");
	description->guard.original =
		mf_pypy_tail_offset(description->types.of_kind[MF_PYPY_COPIED_GUARD], "inst_prev");
	bool has_all = description->guard.constants && description->guard.numbering && description->guard.virtuals &&
		       description->guard.original;
	return has_all ? NULL : "the fields of its guards";
}

// Whether `items` is an array of the descriptors of just the fields named below. The last two
// are gone in some versions.
static bool lists_kept_out_fields(const struct mf_pypy_description *description, struct mf_pypy_segment *segment,
				  uint64_t items, uint64_t count)
{
	static const char *const names[MAX_KEPT_OUT_FIELDS] = { FRAME "last_instr",	 FRAME "pycode",
								FRAME "valuestackdepth", FRAME "debugdata",
								FRAME "lastblock",	 FRAME "w_globals" };
	enum { ALWAYS_THERE = 0xf };
	unsigned present = 0;
	for (uint64_t item = 0; item < count; item++)
		for (size_t i = 0; i < MF_COUNT(names); i++)
			if (describes_field(description, segment, mf_pypy_segment_word(segment, items + item * MF_WORD),
					    names[i]))
				present |= 1U << i;
	return (present & ALWAYS_THERE) == ALWAYS_THERE && (uint64_t)__builtin_popcount(present) == count;
}

static int find_position_index(const struct mf_pypy_description *description, struct mf_pypy_segment *segment)
{
	uint64_t descriptor = description->fields[MF_PYPY_FRAME_POSITION].descriptor;
	for (uint64_t at = 0; mf_pypy_segment_find(segment, descriptor, UINT64_MAX, &at);) {
		for (uint64_t index = 0; index < MAX_KEPT_OUT_FIELDS; index++) {
			uint64_t items = at - index * MF_WORD;
			uint64_t count = mf_pypy_segment_word(segment, items - MF_WORD);
			if (index < count && count <= MAX_KEPT_OUT_FIELDS &&
			    lists_kept_out_fields(description, segment, items, count))
				return (int)index;
		}
	}
	return -1;
}

// The ring's head is recognised by its oldest thread, which seldom ends. With no thread, the head points to itself.
static uint64_t find_threads(struct mf_pypy_segment *segment)
{
	for (uint64_t at = 0; mf_pypy_segment_find(segment, RING_HEAD_TAG, UINT64_MAX, &at);) {
		const unsigned char *head = mf_pypy_segment_at(segment, at, MF_PYPY_THREAD_FIELDS);
		if (!head || mf_load_word(head + MF_WORD))
			continue;
		uint64_t oldest = mf_load_word(head + MF_PYPY_THREAD_PREVIOUS);
		if (oldest % MF_WORD == 0 && mf_pypy_segment_word(segment, oldest + MF_PYPY_THREAD_NEXT) == at &&
		    (oldest == at || (uint32_t)mf_pypy_segment_word(segment, oldest) == MF_PYPY_THREAD_READY))
			return at;
	}
	return 0;
}

// The array moves while the program runs, so our copy of the pointer is of no use, and even a fresh pointer may miss.
static bool refers_to_array(const struct mf_pypy_description *description, struct mf_target *target, uint64_t address)
{
	for (int try = 0; try < MOVING_READ_TRIES; try++) {
		uint64_t object;
		uint32_t id;
		if (!mf_target_read(target, address, &object, sizeof object) ||
		    !mf_target_read(target, object, &id, sizeof id))
			continue;
		const struct mf_pypy_type *type = mf_map_get(&description->types.by_id, id);
		if (id == MF_PYPY_FORWARDED ||
		    (type && (type->kind == MF_PYPY_POINTER_ARRAY || type->kind == MF_PYPY_LIST)))
			return true;
	}
	return false;
}

static uint64_t find_code_handles(const struct mf_pypy_description *description, struct mf_pypy_segment *segment)
{
	const struct mf_pypy_type *list = description->types.of_kind[MF_PYPY_CODE_LIST];
	uint32_t offset = mf_pypy_tail_offset(list, "inst_handles");
	for (uint64_t at = 0; offset && mf_pypy_segment_find(segment, list->id, TYPE_ID_MASK, &at);)
		if (refers_to_array(description, segment->memory.target, at + offset))
			return at + offset;
	return 0;
}

// sys.version: "3.9.16 (...)\n[PyPy 7.3.11 with ".
static void find_version(struct mf_pypy_description *description, const struct mf_pypy_segment *segment)
{
	snprintf(description->title, sizeof description->title, "PyPy");
	snprintf(description->version, sizeof description->version, "unknown");
	size_t size = mf_span_size(segment->span);
	const char *banner = memmem(segment->bytes, size, VERSION_BANNER, strlen(VERSION_BANNER));
	size_t offset = banner ? (size_t)(banner - (const char *)segment->bytes) : 0;
	if (offset < MAX_VERSION_LINE || size - offset < MAX_VERSION_LINE)
		return;
	char text[2 * MAX_VERSION_LINE] = { 0 };
	const char *start = memrchr(banner - MAX_VERSION_LINE, '\0', MAX_VERSION_LINE);
	memcpy(text, start ? start + 1 : banner, sizeof text / 2 + (size_t)(banner - (start ? start + 1 : banner)) - 1);
	const char *release = strstr(text, VERSION_BANNER) + strlen(VERSION_BANNER);
	snprintf(description->version, sizeof description->version, "%.*s", (int)strspn(release, "0123456789."),
		 release);
	size_t major = strspn(text, "0123456789");
	if (major && text[major] == '.')
		snprintf(description->title, sizeof description->title, "PyPy%.*s",
			 (int)(major + 1 + strspn(text + major + 1, "0123456789")), text);
}

static bool find_program_header(struct mf_module *module, uint32_t type, GElf_Phdr *ret)
{
	for (int index = 0; MF_ALLOCATING(gelf_getphdr(module->file->image.elf, index, ret)); index++)
		if (ret->p_type == type)
			return true;
	return false;
}

// The dynamic linker protects a part of the data once all relocations are done.
static bool is_being_loaded(struct mf_module *module)
{
	const struct mf_mappings *mappings = &module->file->target->mappings;
	uint64_t page_size = mf_mappings_page_size(mappings);
	GElf_Phdr header;
	if (!find_program_header(module, PT_GNU_RELRO, &header) || header.p_memsz < page_size)
		return false;
	const struct mf_mapping *mapping = mf_mappings_find(mappings, module->bias + header.p_vaddr);
	return !mapping || mapping->writable || mapping->offset != (header.p_offset & -page_size);
}

static const char *search(struct mf_pypy_description *description, struct mf_pypy_segment *segment,
			  struct mf_module *module, uint64_t startup)
{
	if (!mf_pypy_segment_copy(segment, module))
		return "its data";
	const char *missing = mf_pypy_types_load(&description->types, segment);
	if (missing || (missing = find_fields(description, segment)))
		return missing;
	GElf_Phdr tls;
	uint64_t thread_size =
		find_program_header(module, PT_TLS, &tls) ? tls.p_memsz : mf_pypy_find_thread_size(segment, startup);
	if (thread_size <= MF_PYPY_THREAD_FIELDS || thread_size > MF_PYPY_MAX_THREAD_SIZE ||
	    !(description->threads = find_threads(segment)))
		return "its threads";
	if (!(description->code_handles = find_code_handles(description, segment)))
		return "its code objects";
	description->thread_size = thread_size & ~(MF_WORD - 1);
	description->data = segment->span;
	description->bss = segment->bss;
	description->position_index = find_position_index(description, segment);
	find_version(description, segment);
	return NULL;
}

struct mf_error *mf_pypy_describe(struct mf_module *module, bool *found, struct mf_pypy_description *ret)
{
	uint64_t startup = mf_module_symbol(module, "rpython_startup_code").start;
	*found = startup || mf_module_symbol(module, "pypy_main_startup").start;
	if (!*found)
		return NULL;
	if (is_being_loaded(module))
		return mf_error_new(MF_GONE, "PyPy has not started");
	*ret = (struct mf_pypy_description){ 0 };
	struct mf_pypy_segment segment;
	const char *missing = search(ret, &segment, module, startup);
	if (!missing)
		ret->gil = mf_pypy_find_gil(&segment, startup);
	mf_pypy_segment_free(&segment);
	if (!missing)
		return NULL;
	mf_pypy_description_free(ret);
	return mf_error_new(
		MF_UNSUPPORTED,
		"the PyPy in %s does not describe itself as the JIT builds that we know do (not found: %s), "
		"so only native frames are shown",
		module->file->path, missing);
}

void mf_pypy_description_free(struct mf_pypy_description *description)
{
	mf_pypy_types_free(&description->types);
}
