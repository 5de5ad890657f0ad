// HotSpot: its tables, its threads, its code and the frames of that code. The input is the JVM's memory.
#include "runtime/hotspot/blobs.h"
#include "runtime/hotspot/hotspot.h"
#include "support/fake_target.h"
#include "support/heap_mutator.h"
#include "support/seed.h"

#define MAX_EXPORTS 32
#define MAX_FRAMES 16
#define OBJECT_SIZE (MF_JVM_SIZE_OF_BLOCK * MF_WORD)
#define SEGMENT_SHIFT 10
#define SEGMENT (UINT64_C(1) << SEGMENT_SHIFT)
enum { INTERPRETER_SEGMENT, METHOD_SEGMENT, STUB_SEGMENT, SEGMENTS };
enum { FIELD_ROW_WORDS = 6, TYPE_ROW_WORDS = 4, CONSTANT_ROW_WORDS = 2 };
enum { OLD_JDK = 8, NEW_JDK = 25 };

// The memory starts with this.
struct roots {
	uint64_t version, pc, sp, fp;
	uint64_t size_before_tables;
	uint64_t exports[MAX_EXPORTS]; // in the order of mf_jvm_symbols
	uint64_t statics[MF_JVM_COLLECTIONS];
};

#define ROOT(member) (FAKE_MEMORY_START + offsetof(struct roots, member))
#define STATIC(item) (ROOT(statics) + (item)*MF_WORD)

// In a JVM of our own making, each field is a word, and its number says which. A heap has two spaces in it.
static uint64_t offset_of(enum mf_jvm_item field)
{
	return (field == MF_JVM_HEAP_SEGMENT_MAP ? 0 : field) * MF_WORD;
}

static void set(struct seed *seed, uint64_t object, enum mf_jvm_item field, uint64_t value)
{
	seed_set_word(seed, object + offset_of(field), value);
}

static uint64_t new_text(struct seed *seed, const char *text)
{
	return seed_store(seed, text, strlen(text) + 1);
}

static uint64_t new_symbol(struct seed *seed, const char *text)
{
	uint64_t symbol = SEED_STORE_WORDS(seed, strlen(text)) - offset_of(MF_JVM_SYMBOL_LENGTH);
	new_text(seed, text);
	return symbol;
}

// Gives the Method, and the address of its bytecode.
static uint64_t new_method(struct seed *seed, uint64_t *bytecode)
{
	enum { LONG_RECORD = 0xff, CODE_SIZE = 8, NAME = 0, SOURCE = 1 };
	uint64_t class = SEED_STORE_WORDS(seed, new_symbol(seed, "a/B+0x1")) - offset_of(MF_JVM_CLASS_NAME);
	uint64_t name = new_symbol(seed, "f");
	uint64_t source = new_symbol(seed, "B.java");
	uint64_t pool = seed_allocate(seed, OBJECT_SIZE);
	SEED_STORE_WORDS(seed, [NAME] = name, [SOURCE] = source);
	set(seed, pool, MF_JVM_POOL_CLASS, class);
	set(seed, pool, MF_JVM_POOL_LENGTH, 2);
	set(seed, pool, MF_JVM_POOL_SOURCE, SOURCE);
	uint64_t body = seed_allocate(seed, OBJECT_SIZE);
	*bytecode = seed_allocate(seed, CODE_SIZE);
	SEED_ADD_BYTES(seed, 1, LONG_RECORD, 5, 9, 0, 0, 0, 0);
	set(seed, body, MF_JVM_BODY_POOL, pool);
	set(seed, body, MF_JVM_BODY_WORDS, OBJECT_SIZE / MF_WORD + 2);
	set(seed, body, MF_JVM_BODY_FLAGS, 1);
	set(seed, body, MF_JVM_BODY_CODE_SIZE, CODE_SIZE);
	return SEED_STORE_WORDS(seed, body) - offset_of(MF_JVM_METHOD_BODY);
}

// Gives the blob, whose code is at OBJECT_SIZE.
static uint64_t set_blob(struct seed *seed, uint64_t block, const char *name, const char *code)
{
	uint64_t blob = block + MF_WORD;
	set(seed, block, MF_JVM_BLOCK_USED, 1);
	set(seed, blob, MF_JVM_BLOB_NAME, new_text(seed, name));
	set(seed, blob, MF_JVM_BLOB_SIZE, SEGMENT - MF_WORD);
	set(seed, blob, MF_JVM_BLOB_CODE, blob + OBJECT_SIZE);
	set(seed, blob, MF_JVM_BLOB_DATA, block + SEGMENT);
	seed_set(seed, blob + OBJECT_SIZE, code, strlen(code));
	return blob;
}

// Gives the pc at which its call returns.
static uint64_t set_nmethod(struct seed *seed, uint64_t block, uint64_t method, unsigned version)
{
	// push rbp; sub rsp, 16; je over a nop; call rax; add rsp, 16; pop rbp; ret
	enum { AFTER_CALL = 10, FRAME_WORDS = 4, INNER_SCOPE = 4 };
	uint64_t blob =
		set_blob(seed, block, "nmethod", "\x55\x48\x83\xec\x10\x74\x01\x90\xff\xd0\x48\x83\xc4\x10\x5d\xc3");
	uint64_t point = seed_allocate(seed, OBJECT_SIZE);
	set(seed, point, MF_JVM_POINT_OFFSET, AFTER_CALL);
	set(seed, point, MF_JVM_POINT_SCOPE, INNER_SCOPE);
	uint8_t zero = version == NEW_JDK;
	uint8_t one = zero + 1;
	uint64_t scopes = seed_store(seed, (uint8_t[]){ 0, zero, one, one, one, one, one }, 2 * INNER_SCOPE - 1);
	uint64_t metadata = SEED_STORE_WORDS(seed, method);
	set(seed, blob, MF_JVM_BLOB_FRAME_WORDS, FRAME_WORDS);
	set(seed, blob, MF_JVM_NMETHOD_METHOD, method);
	set(seed, blob, MF_JVM_NMETHOD_STUBS, block + SEGMENT);
	set(seed, blob, MF_JVM_NMETHOD_POINTS, point);
	set(seed, blob, MF_JVM_NMETHOD_DEPENDENCIES, scopes);
	set(seed, blob, MF_JVM_NMETHOD_SCOPES, scopes);
	set(seed, blob, MF_JVM_NMETHOD_METADATA, metadata);
	set(seed, blob, MF_JVM_BLOB_MUTABLE_DATA, metadata);
	return blob + OBJECT_SIZE + AFTER_CALL;
}

// Gives a pc in its one codelet.
static uint64_t set_interpreter(struct seed *seed, uint64_t block)
{
	uint64_t codelet = set_blob(seed, block, "Interpreter", "") + OBJECT_SIZE;
	uint64_t size = block + SEGMENT - codelet;
	set(seed, codelet, MF_JVM_CODELET_SIZE, size);
	set(seed, codelet, MF_JVM_CODELET_TEXT, new_text(seed, "deoptimization entry points"));
	uint64_t queue = SEED_STORE_WORDS(seed, codelet, size) - offset_of(MF_JVM_QUEUE_START);
	seed_set_word(seed, STATIC(MF_JVM_INTERPRETER), queue);
	return codelet;
}

static uint64_t new_heap(struct seed *seed)
{
	uint64_t start = seed_allocate(seed, SEGMENTS * SEGMENT);
	uint64_t heap = seed_allocate(seed, OBJECT_SIZE);
	set(seed, heap + offset_of(MF_JVM_HEAP_MEMORY), MF_JVM_SPACE_START, start);
	set(seed, heap + offset_of(MF_JVM_HEAP_MEMORY), MF_JVM_SPACE_LIMIT, start + SEGMENTS * SEGMENT);
	set(seed, heap, MF_JVM_SPACE_START, seed_allocate(seed, SEGMENTS));
	set(seed, heap, MF_JVM_HEAP_SEGMENT_SHIFT, SEGMENT_SHIFT);
	uint64_t items = SEED_STORE_WORDS(seed, heap);
	seed_set_word(seed, STATIC(MF_JVM_ONLY_HEAP), heap);
	seed_set_word(seed, STATIC(MF_JVM_HEAPS), SEED_STORE_WORDS(seed, 1, items) - offset_of(MF_JVM_ARRAY_LENGTH));
	return start;
}

static void set_thread(struct seed *seed, struct mf_span stack, uint64_t java_sp, unsigned version)
{
	uint64_t thread = seed_allocate(seed, 2 * OBJECT_SIZE);
	set(seed, thread, MF_JVM_THREAD_STACK_TOP, stack.end);
	set(seed, thread, MF_JVM_THREAD_STACK_SIZE, mf_span_size(stack));
	set(seed, thread + offset_of(MF_JVM_THREAD_ANCHOR), MF_JVM_ANCHOR_SP, java_sp);
	uint64_t array = SEED_STORE_WORDS(seed, thread);
	uint64_t list = SEED_STORE_WORDS(seed, 1, array) - offset_of(MF_JVM_LIST_LENGTH);
	seed_set_word(seed, STATIC(MF_JVM_THREAD_COUNT), 1);
	seed_set_word(seed, STATIC(MF_JVM_THREADS), version == NEW_JDK ? list : thread);
}

// A stub, called by a compiled method, called by an interpreted one, called by the call stub.
static void set_code_and_stack(struct seed *seed, unsigned version)
{
	enum { INTERPRETED_WORDS = 8 };
	uint64_t bytecode;
	uint64_t method = new_method(seed, &bytecode);
	uint64_t heap = new_heap(seed);
	uint64_t interpreted = set_interpreter(seed, heap + INTERPRETER_SEGMENT * SEGMENT);
	uint64_t compiled = set_nmethod(seed, heap + METHOD_SEGMENT * SEGMENT, method, version);
	// push rbp; mov rbp, rsp; and rsp, -16; pushf; popf; mov [rsp], rbx; mov rbx, [rsp]; leave; ret
	uint64_t stub = OBJECT_SIZE +
			set_blob(seed, heap + STUB_SEGMENT * SEGMENT, "StubRoutines",
				 "\x55\x48\x8b\xec\x48\x83\xe4\xf0\x9c\x9d\x48\x89\x1c\x24\x48\x8b\x1c\x24\xc9\xc3");
	uint64_t sp = SEED_STORE_WORDS(seed, compiled, 0, 0);
	uint64_t record = SEED_STORE_WORDS(seed, 0, interpreted);
	uint64_t fp = record + (2 + INTERPRETED_WORDS) * MF_WORD;
	SEED_STORE_WORDS(seed, bytecode, bytecode, 0, 0, 0, method, 0, fp + 2 * MF_WORD, 0, stub);
	seed_set_word(seed, record, fp);
	set_thread(seed, (struct mf_span){ sp, seed_allocate(seed, MF_WORD) }, sp + MF_WORD, version);
	seed_set_word(seed, STATIC(MF_JVM_CALL_STUB_RETURN), stub);
	seed_set_word(seed, ROOT(pc), stub);
	seed_set_word(seed, ROOT(sp), sp);
}

static bool lacks(unsigned version, enum mf_jvm_item item)
{
	if (version == NEW_JDK)
		return item == MF_JVM_ONLY_HEAP || item == MF_JVM_THREAD_NEXT;
	return item == MF_JVM_HEAPS || item == MF_JVM_NMETHOD_IMMUTABLE_DATA || item == MF_JVM_BLOB_MUTABLE_DATA;
}

// Sets the exports for a table that starts here. Its columns are words.
static void begin_table(struct seed *seed, uint64_t *export, uint64_t columns)
{
	seed_align(seed, MF_WORD);
	seed_set_word(seed, *export, FAKE_MEMORY_START + seed->size);
	seed_set_word(seed, *export += MF_WORD, columns * MF_WORD);
	for (uint64_t column = 0; column < columns; column++)
		seed_set_word(seed, *export += MF_WORD, column * MF_WORD);
	*export += MF_WORD;
}

static void add_tables(struct seed *seed, unsigned version)
{
	uint64_t names[MF_JVM_ITEMS];
	uint64_t fields[MF_JVM_ITEMS];
	uint64_t word = new_text(seed, "uint64_t");
	for (enum mf_jvm_item item = 0; item < MF_JVM_ITEMS; item++) {
		const char *name = mf_jvm_item_name(item);
		names[item] = new_text(seed, name);
		if (item >= MF_JVM_SIZE_OF_BLOCK)
			continue;
		fields[item] = names[item] + (uint64_t)(strrchr(name, ':') - name) + 1;
		seed_set_number(seed, fields[item] - strlen("::"), 0, 1);
	}
	uint64_t export = ROOT(exports);
	begin_table(seed, &export, FIELD_ROW_WORDS);
	for (enum mf_jvm_item item = 0; item < MF_JVM_SIZE_OF_BLOCK; item++)
		if (!lacks(version, item))
			SEED_ADD_WORDS(seed, names[item], fields[item], word, item < MF_JVM_COLLECTIONS,
				       offset_of(item), STATIC(item));
	SEED_ADD_WORDS(seed, 0);
	begin_table(seed, &export, TYPE_ROW_WORDS);
	SEED_ADD_WORDS(seed, word, true, true, MF_WORD);
	for (enum mf_jvm_item item = MF_JVM_SIZE_OF_BLOCK; item < MF_JVM_HAS_LINES; item++)
		SEED_ADD_WORDS(seed, names[item], false, false, item == MF_JVM_SIZE_OF_BLOCK ? MF_WORD : OBJECT_SIZE);
	SEED_ADD_WORDS(seed, 0);
	begin_table(seed, &export, CONSTANT_ROW_WORDS);
	SEED_ADD_WORDS(seed, names[MF_JVM_HAS_LINES], 1, names[MF_JVM_CALL_SLOT], 0, 0);
}

static uint64_t find_export(void *arg, const char *symbol)
{
	size_t index = 0;
	while (mf_jvm_symbols[index] != symbol)
		index++;
	return ROOT(exports) + index * MF_WORD;
}

static bool read_stack(void *memory, uint64_t address, uint64_t *ret)
{
	return mf_snapshot_word(memory, address, ret);
}

// Gives how many Java methods the frames show.
static size_t walk(struct mf_jvm *jvm, struct mf_snapshot *memory, const struct roots *roots, bool from_anchor)
{
	const struct mf_runtime_ops *ops = &mf_hotspot_ops;
	struct mf_captured_thread thread = { 0 };
	struct mf_registers *registers = &thread.position.registers;
	mf_register_set(registers, MF_PC, roots->pc);
	mf_register_set(registers, MF_SP, roots->sp);
	mf_register_set(registers, MF_FP, roots->fp);
	struct mf_jvm_copy *copy = ops->create_copy();
	ops->prepare(&jvm->runtime, true);
	ops->copy(&jvm->runtime, &thread, memory, copy);
	if (from_anchor && copy->anchors.count)
		mf_register_set(registers, MF_SP, copy->anchors.items[0].sp);
	size_t methods = 0;
	enum mf_unwind_status status = MF_UNWIND_OK;
	for (size_t i = 0; i < MAX_FRAMES && status == MF_UNWIND_OK; i++) {
		struct mf_native_frame frame = { registers->value[MF_PC], registers->value[MF_SP],
						 .interrupted = !i && !from_anchor, .resumed = !i && from_anchor };
		status = ops->hooks.step(
			&jvm->runtime, copy,
			&(struct mf_frame_step){ NULL, memory, { read_stack, memory }, &frame, registers });
		for (size_t place = 0; frame.label && place < frame.label->count; place++) {
			read_text(frame.label->places[place].function);
			read_text(frame.label->places[place].file);
			REQUIRE(frame.label->places[place].line >= 0);
			methods += frame.label->language != NULL;
		}
	}
	ops->destroy_copy(copy);
	return methods;
}

static size_t read_jvm(const uint8_t *data, size_t size)
{
	static struct mf_module module;
	struct roots roots = { 0 };
	memcpy(&roots, data, MF_MIN(size, sizeof roots));
	struct fake_target fake;
	struct mf_snapshot memory = { 0 };
	struct mf_pool strings = { 0 };
	fake_target_init(&fake, data, size);
	mf_snapshot_cache_present(&memory, &fake.target);
	struct mf_jvm *jvm = malloc(sizeof *jvm);
	REQUIRE(jvm);
	*jvm = (struct mf_jvm){ { &mf_hotspot_ops, .module = &module }, &fake.target, .strings = &strings };
	struct mf_error *error =
		mf_jvm_read_layout(&memory, (struct mf_jvm_exports){ find_export, NULL }, &jvm->layout);
	jvm->layout.version = (unsigned)roots.version;
	size_t methods = 0;
	if (!error && mf_code_cache_read(&(struct mf_jvm_reader){ &jvm->layout, &memory, false }, &jvm->code_cache)) {
		methods = walk(jvm, &memory, &roots, false) + walk(jvm, &memory, &roots, true);
		// What was remembered goes away.
		fake.size = (size_t)MF_MIN(roots.sp - FAKE_MEMORY_START, size) / 2;
		walk(jvm, &memory, &roots, false);
	}
	mf_error_free(error);
	mf_hotspot_ops.detach(&jvm->runtime);
	mf_pool_free(&strings);
	mf_snapshot_free(&memory);
	fake_target_deinit(&fake);
	return methods;
}

void write_seeds(void)
{
	enum { METHODS_IN_TWO_WALKS = 6 };
	static const unsigned versions[] = { OLD_JDK, NEW_JDK };
	MF_EACH_IN(version, versions) {
		struct seed seed = { 0 };
		seed_allocate(&seed, sizeof(struct roots));
		seed_set_word(&seed, ROOT(version), *version);
		set_code_and_stack(&seed, *version);
		seed_set_word(&seed, ROOT(size_before_tables), seed.size);
		add_tables(&seed, *version);
		REQUIRE(read_jvm(seed.bytes, seed.size) == METHODS_IN_TWO_WALKS);
		seed_save(&seed);
	}
}

// The tables have most of the words, and the least of the code.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	enum { TABLES_ONCE_IN = 8 };
	uint64_t before =
		size < sizeof(struct roots) ? size : mf_load_word(data + offsetof(struct roots, size_before_tables));
	mutate_heap(data, seed % TABLES_ONCE_IN ? MF_MIN(before, size) : size, seed);
	return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_jvm(data, size);
	return 0;
}
