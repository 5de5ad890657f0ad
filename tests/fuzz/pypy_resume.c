// What PyPy's JIT records at a guard, and the code objects that it names. The input is the heap, and starts with the
// address of the guard.
#include "runtime/pypy/resume.h"
#include "support/fake_target.h"
#include "support/heap_mutator.h"
#include "support/seed.h"

// A build of our own making. A type's id is its kind, and a field's descriptor is its number plus one.
#define DESCRIPTOR(field) ((field) + 1)
#define FIELD(field, word) [field] = { DESCRIPTOR(field), (word)*MF_WORD }
#define TYPE_WORDS 5

static const struct mf_pypy_description build = {
	.fields = { FIELD(MF_PYPY_FRAME_CODE, 1), FIELD(MF_PYPY_FRAME_CALLER, 2), FIELD(MF_PYPY_FRAME_POSITION, 3),
		    FIELD(MF_PYPY_CODE_NAME, 1), FIELD(MF_PYPY_CODE_FILE, 2), FIELD(MF_PYPY_CODE_HIDDEN, 3),
		    FIELD(MF_PYPY_CODE_FIRST_LINE, 4), FIELD(MF_PYPY_CODE_ID, 5), FIELD(MF_PYPY_CODE_LINETABLE, 6) },
	.guard = { .original = MF_WORD, .constants = MF_WORD, .numbering = 2 * MF_WORD, .virtuals = 3 * MF_WORD },
	.data = { FAKE_MEMORY_START, FAKE_MEMORY_START + MF_PAGE_SIZE },
};

static void add_types(struct mf_pypy_description *description, struct mf_pypy_type types[MF_PYPY_KINDS])
{
	for (unsigned kind = MF_PYPY_OTHER; kind < MF_PYPY_KINDS; kind++) {
		struct mf_pypy_type *type = &types[kind];
		*type = (struct mf_pypy_type){ .id = kind, .size = TYPE_WORDS * MF_WORD, .kind = (uint8_t)kind };
		for (unsigned word = 1; word < TYPE_WORDS; word++)
			type->pointers[type->pointer_count++] = (uint16_t)(word * MF_WORD);
		REQUIRE(mf_map_put(&description->types.by_id, kind, type));
	}
}

enum { CONSTANT, INTEGER, SLOT, VIRTUAL };
#define TAGGED(tag, index) ((index) << 2 | (tag))
// As a byte of the numbering, whose lowest bit is the sign.
#define NUMBER(value) ((value) << 1)

static uint64_t new_array(struct seed *seed, enum mf_pypy_kind kind, const void *items, size_t count, size_t width)
{
	uint64_t array =
		kind == MF_PYPY_STRING ? SEED_STORE_WORDS(seed, kind, 0, count) : SEED_STORE_WORDS(seed, kind, count);
	seed_store(seed, items, count * width);
	return array;
}

#define NEW_ARRAY(seed, kind, type, ...) \
	new_array(seed, kind, (type[]){ __VA_ARGS__ }, MF_COUNT(((type[]){ __VA_ARGS__ })), sizeof(type))

static uint64_t new_guard(struct seed *seed)
{
	uint64_t name = NEW_ARRAY(seed, MF_PYPY_STRING, char, 'f');
	uint64_t lines = NEW_ARRAY(seed, MF_PYPY_STRING, uint8_t, 1, 0, 2, 0);
	uint64_t code = SEED_STORE_WORDS(seed, MF_PYPY_CODE, name, name, 0, 1, 1, lines);
	uint64_t moved_code = SEED_STORE_WORDS(seed, MF_PYPY_FORWARDED, code);
	uint64_t box = SEED_STORE_WORDS(seed, MF_PYPY_OTHER, 0, 0, 0, moved_code);
	uint64_t boxes = NEW_ARRAY(seed, MF_PYPY_POINTER_ARRAY, uint64_t, box);
	uint64_t constants = SEED_STORE_WORDS(seed, MF_PYPY_LIST, 1, boxes);

	uint64_t fields = NEW_ARRAY(seed, MF_PYPY_POINTER_ARRAY, uint64_t, DESCRIPTOR(MF_PYPY_FRAME_CODE),
				    DESCRIPTOR(MF_PYPY_FRAME_POSITION), DESCRIPTOR(MF_PYPY_FRAME_CALLER));
	uint64_t values =
		NEW_ARRAY(seed, MF_PYPY_SHORT_ARRAY, int16_t, TAGGED(CONSTANT, 0), TAGGED(INTEGER, 2), TAGGED(SLOT, 1));
	uint64_t frame = SEED_STORE_WORDS(seed, MF_PYPY_OTHER, values, fields, 0, 0);
	uint64_t virtuals = NEW_ARRAY(seed, MF_PYPY_POINTER_ARRAY, uint64_t, frame);

	// Two sizes; the root frame and its position; three entered frames, each with a reference to it.
	uint64_t numbering = NEW_ARRAY(seed, MF_PYPY_NUMBERING, uint8_t, 0, 0, NUMBER(2), NUMBER(TAGGED(SLOT, 0)),
				       NUMBER(TAGGED(INTEGER, 2)), NUMBER(3), NUMBER(TAGGED(VIRTUAL, 0)), 0,
				       NUMBER(TAGGED(SLOT, 0)), 0, NUMBER(TAGGED(CONSTANT, 0)), 0);
	uint64_t places = NEW_ARRAY(seed, MF_PYPY_USHORT_ARRAY, uint16_t, 0, MF_REGISTER_COUNT);
	return SEED_STORE_WORDS(seed, MF_PYPY_CALL_GUARD, constants, numbering, virtuals, places);
}

void write_seeds(void)
{
	struct seed seed = { 0 };
	uint64_t root = seed_allocate(&seed, MF_WORD);
	uint64_t guard = new_guard(&seed);
	uint64_t copy = SEED_STORE_WORDS(&seed, MF_PYPY_COPIED_GUARD, guard);
	seed_set_word(&seed, root, guard);
	seed_save(&seed);
	seed_set_word(&seed, root, copy);
	seed_save(&seed);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	mutate_heap(data, size, seed);
	return size;
}

static void use_frame(struct mf_pypy_heap *heap, uint64_t guard, const struct mf_pypy_entered *frame)
{
	static const struct mf_registers registers;
	mf_pypy_resume_object(heap, guard, (struct mf_pypy_values){ FAKE_MEMORY_START, &registers }, frame->frame);
	mf_pypy_resume_object(heap, guard, (struct mf_pypy_values){ FAKE_MEMORY_START, NULL }, frame->caller);
	if (!frame->code)
		return;
	read_text(frame->code->function);
	read_text(frame->code->file);
	REQUIRE(mf_pypy_code_line(frame->code, frame->position) >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < MF_WORD)
		return 0;
	struct mf_pypy_description description = build;
	struct mf_pypy_type types[MF_PYPY_KINDS];
	add_types(&description, types);
	struct fake_target fake;
	struct mf_snapshot memory = { 0 };
	fake_target_init(&fake, data, size);
	mf_snapshot_cache_present(&memory, &fake.target);
	struct mf_pool strings = { 0 };
	struct mf_pypy_codes codes = { .strings = &strings };
	struct mf_pypy_heap heap = { .description = &description, .memory = &memory };

	uint64_t guard = mf_load_word(data);
	struct mf_pypy_resume *resume = mf_pypy_resume_read(&heap, &codes, guard);
	REQUIRE(heap.failed == !resume);
	for (size_t i = 0; resume && i < resume->count; i++)
		use_frame(&heap, guard, &resume->entered[i]);

	free(resume);
	mf_pypy_codes_forget(&codes);
	mf_pool_free(&strings);
	mf_snapshot_free(&memory);
	fake_target_deinit(&fake);
	mf_map_free(&description.types.by_id, NULL);
	return 0;
}
