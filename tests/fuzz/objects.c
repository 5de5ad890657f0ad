// The values of a CPython frame's variables, and the chain of what a coroutine awaits. The input is the heap.
#include "runtime/cpython/answers.h"
#include "runtime/cpython/awaits.h"
#include "runtime/cpython/futures.h"
#include "runtime/cpython/locals.h"
#include "runtime/cpython/repr.h"
#include "support/fake_target.h"
#include "support/heap_mutator.h"
#include "support/python_heap.h"

// Room for a key and a value as the last item, of which each character is an escape of ten bytes.
#define LONGEST_VALUE ((size_t)32 * MF_DEFAULT_STRING)

void write_seeds(void)
{
	for (size_t version = 0; version < PYTHON_VERSIONS; version++) {
		struct seed seed = { 0 };
		seed_add_python_heap(&seed, version);
		seed_save(&seed);
	}
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	mutate_heap(data, size, seed);
	return size;
}

static void read_locals(struct mf_task_walk *walk, uint64_t frame, bool arguments_only)
{
	for (const struct mf_variable *variable =
		     mf_cpython_read_locals(walk->objects, walk->inspection, frame, arguments_only);
	     variable; variable = variable->next) {
		read_text(variable->name);
		REQUIRE(variable->value[0] && strlen(variable->value) < LONGEST_VALUE);
		REQUIRE(variable->is_argument || !arguments_only);
	}
}

// The seed's variables are a, b, c and so on. The input's size chooses among the paths, as all would take long.
static void evaluate(struct mf_task_walk *walk, uint64_t frame, size_t choice)
{
	static const char *const paths[] = { ".x", "[0]", "[-1].x", "['x']", "[b'x']", "[None]", ".__class__.x" };
	for (int name = 'a'; name <= 'z'; name++) {
		struct mf_pool *texts = walk->inspection->texts;
		const char *path = paths[(choice + (size_t)name) % MF_COUNT(paths)];
		struct mf_expression expression = { mf_pool_format(texts, "%c%s", name, path), .frame = frame };
		const char *text;
		struct mf_error *error = mf_answer(walk->objects, &expression, texts, &text);
		REQUIRE(!error || !text);
		mf_error_free(error);
	}
}

static void add_task(struct mf_inspection *inspection, const struct mf_found_task *task)
{
	read_text(task->name);
	MF_EACH(awaiter, task->awaiters)
		REQUIRE(awaiter->through);
	MF_EACH(frame, &task->stack->frames)
		REQUIRE(frame->gap || (frame->function && frame->file && frame->line >= 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct python_roots roots;
	if (size < sizeof roots)
		return 0;
	memcpy(&roots, data, sizeof roots);
	struct fake_target fake;
	struct mf_snapshot memory = { 0 };
	struct mf_pool texts = { 0 };
	fake_target_init(&fake, data, size);
	mf_snapshot_cache_present(&memory, &fake.target);
	struct mf_cpython python = { .build.layout = python_layout(roots.version % PYTHON_VERSIONS),
				     .codes = { .layout = &python.build.layout, .strings = &texts } };
	struct mf_inspection inspection = { .memory = &memory, .texts = &texts, .add_task = add_task };
	struct mf_task_walk walk = { &python, &inspection,
				     .objects = { { &python.build.layout, .memory = &memory }, &inspection.types } };

	read_locals(&walk, roots.frame, true);
	read_locals(&walk, roots.frame, false);
	evaluate(&walk, roots.frame, size);
	mf_codes_begin_generation(&python.codes);
	if (mf_walk_awaits(&walk, roots.coroutine))
		mf_report_task(&walk, (struct mf_found_task){ .kind = "task", .name = "" }, roots.coroutine);
	mf_find_awaiters(&walk, roots.coroutine);

	mf_end_task_walk(&walk);
	mf_codes_free(&python.codes);
	mf_map_free(&inspection.types, free);
	mf_map_free(&inspection.spellings, NULL);
	mf_pool_free(&texts);
	mf_snapshot_free(&memory);
	fake_target_deinit(&fake);
	return 0;
}
