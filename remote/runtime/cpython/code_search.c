#include "runtime/cpython/code_search.h"

#include "runtime/cpython/bytecode.h"
#include "runtime/cpython/liveness.h"
#include "runtime/cpython/locals.h"
#include "runtime/cpython/roles.h"
#include "target/scan.h"

#define MAX_CANDIDATES 4000000
#define MAX_CONSTANTS 1000000
#define MAX_NESTING 100
// The cache of memory is emptied at this size, so that a large heap does not become ours.
#define MAX_CACHED (32 * MF_MIB)
#define MAX_CODE_HEADER 256

// Counted from the end of the object header.
enum { FUNCTION_CODE_TO_3_9 = 0, FUNCTION_CODE = 32 };

static const char *const comprehensions[] = { "*<listcomp>", "*<setcomp>", "*<dictcomp>", "*<genexpr>", NULL };

struct code_search {
	struct mf_heap heap;
	uint64_t code_type, function_type;
	struct mf_code_visitor visitor;
	MF_VEC(uint64_t) candidates;
	struct mf_map is_visited;
};

uint64_t mf_cpython_identify_code(struct mf_runtime *runtime, uint64_t code)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	const struct mf_cpython_layout *layout = &python->build.layout;
	unsigned char header[MAX_CODE_HEADER];
	size_t size = layout->code.linetable + MF_WORD; // no field of a fingerprint comes later
	if (size > sizeof header || !mf_target_read(python->modules->target, code, header, size) ||
	    mf_load_word(header + layout->object.type) != python->build.code_type ||
	    !mf_header_has_references(layout, header))
		return 0;
	struct mf_code_fields fields = mf_code_fields(layout);
	uint64_t identity = code;
	MF_EACH_IN(offset, fields.offsets)
		identity = mf_mix(identity, (uint32_t)mf_load_int32(header + *offset));
	return identity | 1;
}

static bool is_live(const struct code_search *search, uint64_t object, uint64_t type)
{
	return object % MF_WORD == 0 && mf_heap_type_of(search->heap, object) == type &&
	       mf_has_references(search->heap, object);
}

static uint64_t constants_of(struct mf_heap heap, uint64_t code)
{
	return mf_heap_word(heap, mf_code_names_field(heap.layout, code) - MF_WORD);
}

static enum mf_code_kind_in_source kind_of(struct mf_heap heap, uint64_t code, const char *name)
{
	if (!mf_code_is_of_function(heap, code))
		return MF_CODE_BODY;
	if (mf_matches_any(name, comprehensions))
		return MF_CODE_COMPREHENSION;
	return name[0] && name[strlen(name) - 1] == '>' ? MF_CODE_LAMBDA : MF_CODE_FUNCTION;
}

// Before 3.11 a code object has only its bare name. `outer` is the code that it is nested in, or NULL. A function's
// qualified name is not trusted blindly, since a decorator may have copied it from another function.
static char *read_name(struct mf_heap heap, uint64_t code, const struct mf_found_code *outer, uint64_t function)
{
	char *name = mf_heap_read_string(heap, mf_heap_word(heap, code + heap.layout->code.name));
	if (!name || heap.layout->frame_style != MF_FRAMES_OBJECTS)
		return name;
	char *qualified = NULL;
	if (function)
		qualified = mf_heap_read_string(heap, mf_heap_function_qualname(heap, function));
	else if (outer && strcmp(outer->name, "<module>") != 0)
		qualified = mf_format("%s.%s%s", outer->name, outer->kind == MF_CODE_BODY ? "" : "<locals>.", name);
	bool is_better = qualified && strcmp(mf_last_name(qualified), name) == 0;
	free(is_better ? name : qualified);
	return is_better ? qualified : name;
}

// To be freed. "<frozen importlib.util>" was compiled from importlib/util.py.
static char *path_of(const char *file)
{
	static const char frozen[] = "<frozen ";
	if (!mf_starts_with(file, frozen))
		return mf_strdup(file);
	const char *module = file + strlen(frozen);
	int length = (int)strcspn(module, ">");
	char *path = mf_format("%.*s.py", length, module);
	for (int i = 0; path && i < length; i++)
		if (path[i] == '.')
			path[i] = '/';
	return path;
}

// NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it.
static void visit(struct code_search *search, uint64_t code, const struct mf_found_code *outer, uint64_t function,
		  int depth)
{
	struct mf_heap heap = search->heap;
	if (depth > MAX_NESTING || !is_live(search, code, search->code_type) || mf_map_get(&search->is_visited, code) ||
	    !mf_map_put(&search->is_visited, code, search))
		return;
	char *file = mf_heap_read_string(heap, mf_heap_word(heap, code + heap.layout->code.filename));
	char *path = file ? path_of(file) : NULL;
	uint64_t constants = constants_of(heap, code);
	struct mf_found_code found = { code, .file = file, .path = path };
	bool is_wanted = path && search->visitor.wants_file(search->visitor.arg, &found) &&
			 mf_heap_has_flag(heap, constants, MF_TPFLAGS_TUPLE_SUBCLASS);
	char *name = is_wanted ? read_name(heap, code, outer, function) : NULL;
	if (name) {
		found.bytecode = mf_bytecode_of(heap, code);
		found.name = name;
		found.first_line = (int32_t)mf_heap_word(heap, code + heap.layout->code.firstlineno);
		found.is_standard = mf_cpython_is_standard_source(file);
		found.runs_at_start = found.is_standard && strcmp(basename(path), "site.py") == 0;
		found.kind = kind_of(heap, code, name);
		search->visitor.visit(search->visitor.arg, &found);
		uint64_t count = MF_MIN(mf_heap_field(heap, constants, MF_OB_SIZE), MAX_CONSTANTS);
		for (uint64_t i = 0; i < count; i++)
			visit(search, mf_heap_tuple_item(heap, constants, i), &found, 0, depth + 1);
	}
	free(name);
	free(path);
	free(file);
}

static void add_candidate(uint64_t type_field, void *arg)
{
	struct code_search *search = arg;
	if (search->candidates.count < MAX_CANDIDATES)
		(void)mf_vec_push(&search->candidates, type_field - search->heap.layout->object.type);
}

static void keep_cache_small(struct mf_snapshot *memory)
{
	if (mf_snapshot_size(memory) > MAX_CACHED)
		mf_snapshot_cache_present(memory, memory->target);
}

// Functions go first. They have the qualified names, and lead to the frozen code that is not in the heap.
static void visit_all(struct code_search *search)
{
	struct mf_heap heap = search->heap;
	struct mf_map types = { 0 };
	if (mf_map_put(&types, search->code_type, search) && mf_map_put(&types, search->function_type, search))
		mf_scan_heap(heap.memory->target, &types, add_candidate, search);
	mf_map_free(&types, NULL);
	unsigned code_field = heap.layout->version <= MF_PYTHON(3, 9) ? FUNCTION_CODE_TO_3_9 : FUNCTION_CODE;
	MF_EACH(object, &search->candidates) {
		keep_cache_small(heap.memory);
		if (is_live(search, *object, search->function_type))
			visit(search, mf_heap_field(heap, *object, code_field), NULL, *object, 0);
	}
	MF_EACH(object, &search->candidates) {
		keep_cache_small(heap.memory);
		visit(search, *object, NULL, 0, 0);
	}
}

void mf_cpython_list_codes(struct mf_runtime *runtime, uint64_t root, struct mf_code_visitor visitor)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, python->modules->target);
	struct code_search search = { { &python->build.layout, &memory, 0 },
				      python->build.code_type,
				      python->build.function_type,
				      .visitor = visitor };
	if (root)
		visit(&search, root, NULL, 0, 0);
	else
		visit_all(&search);
	mf_vec_free(&search.candidates);
	mf_map_free(&search.is_visited, NULL);
	mf_snapshot_free(&memory);
}
