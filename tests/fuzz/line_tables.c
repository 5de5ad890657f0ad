// An interpreter's line table, read in every style, and CPython's bytecode with such a table. The input starts with a
// query, and goes on with the line table, the exception table and the bytecode.
#include "runtime/cpython/bytecode.h"
#include "runtime/cpython/opcodes.h"
#include "runtime/linetable.h"
#include "support/fake_target.h"
#include "support/python_heap.h"

#define MAX_BYTECODE_SIZE 512
#define CODE_SIZE 256 // enough for the fields of any version

struct query {
	int64_t position;
	int32_t first_line;
	uint8_t version; // an index for python_layout
	uint8_t lines_size, handlers_size, unused;
};

static void save_seed(unsigned version, const char *lines, const char *handlers, const char *bytecode)
{
	struct query query = { 4, 1, 0, (uint8_t)strlen(lines), .handlers_size = (uint8_t)strlen(handlers) };
	while (python_layout(query.version).version != version)
		query.version++;
	struct seed seed = { 0 };
	seed_add(&seed, &query, sizeof query);
	seed_add(&seed, lines, strlen(lines));
	seed_add(&seed, handlers, strlen(handlers));
	seed_add(&seed, bytecode, strlen(bytecode));
	seed_save(&seed);
}

// Each has a loop, a yield and a handler.
void write_seeds(void)
{
	save_seed(MF_PYTHON(3, 9), "\x02\x01\x02\x01\x04\xff", "", "\x7a\x08\x5d\x04\x56\x01\x71\x02\x53\x01\x30\x01");
	save_seed(MF_PYTHON(3, 12), "\x80\x01\xe9\x02\xf8\xd8\x01\x02\xd9\x01\x02", "\x81\x03\x07\x01",
		  "\x97\x01\x5d\x02\x01\x01\x96\x01\x8c\x04\x04\x01\x53\x01\x77\x01");
}

static uint64_t new_bytes(struct seed *memory, const struct mf_cpython_layout *layout, const uint8_t *bytes,
			  size_t size)
{
	uint64_t object = seed_allocate(memory, layout->bytes.data + size);
	seed_set_word(memory, object + layout->bytes.size, size);
	seed_set(memory, object + layout->bytes.data, bytes, size);
	return object;
}

static uint64_t new_code(struct seed *memory, const struct mf_cpython_layout *layout, const struct query *query,
			 const uint8_t *data, size_t size)
{
	const uint8_t *handlers = data + query->lines_size;
	const uint8_t *bytecode = handlers + query->handlers_size;
	size = MF_MIN(size - (size_t)(bytecode - data), MAX_BYTECODE_SIZE);
	uint64_t code = seed_allocate(memory, CODE_SIZE + size);
	seed_set_word(memory, code + layout->code.linetable, new_bytes(memory, layout, data, query->lines_size));
	seed_set(memory, code + layout->code.firstlineno, &query->first_line, sizeof query->first_line);
	if (layout->frame_style == MF_FRAMES_OBJECTS) {
		seed_set_word(memory, mf_bytecode_field(layout, code), new_bytes(memory, layout, bytecode, size));
		return code;
	}
	seed_set_word(memory, code + layout->code.flags - MF_WORD,
		      new_bytes(memory, layout, handlers, query->handlers_size));
	seed_set_word(memory, code + layout->object.size + MF_OB_SIZE, size / MF_UNIT_SIZE);
	seed_set(memory, code + layout->code.bytecode, bytecode, size);
	return code;
}

static void search_flow(const struct mf_flow *flow, int64_t position)
{
	uint32_t at = (uint32_t)((uint64_t)position % flow->list.count);
	REQUIRE(mf_flow_find(flow, flow->list.items[at].unit) == at);
	int line = mf_flow_line_from(flow, MF_MAX(flow->list.items[at].line, mf_flow_first_line(flow)));
	struct mf_marked entries = mf_flow_entries(flow, line);
	for (size_t i = 0; i < MF_MIN(entries.count, MF_MAX_MARKED); i++)
		REQUIRE(entries.items[i] < flow->list.count && flow->list.items[entries.items[i]].line == line);
	struct mf_marked exits = mf_flow_exits(flow, at);
	for (size_t i = 0; i < MF_MIN(exits.count, MF_MAX_MARKED); i++)
		REQUIRE(exits.items[i] < flow->list.count);
	for (int64_t unit = -1; unit <= flow->units; unit++)
		if (mf_flow_executes_at(flow, at, unit) && mf_flow_ran_between(flow, at, mf_flow_find(flow, unit)))
			REQUIRE(!mf_flow_may_leave(flow, at + 1));
}

static void decode(const struct query *query, const uint8_t *data, size_t size)
{
	struct mf_cpython_layout layout = python_layout(query->version % PYTHON_VERSIONS);
	if (!mf_opcodes_of(layout.version) || size < (size_t)query->lines_size + query->handlers_size)
		return;
	struct seed contents = { 0 };
	uint64_t code = new_code(&contents, &layout, query, data, size);
	struct fake_target fake;
	struct mf_snapshot memory = { 0 };
	fake_target_init(&fake, contents.bytes, contents.size);
	mf_snapshot_cache_present(&memory, &fake.target);
	struct mf_heap heap = { &layout, .memory = &memory };
	struct mf_flow flow = { 0 };
	if (!mf_decode_bytecode(heap, code, mf_bytecode_of(heap, code), &flow))
		search_flow(&flow, query->position);
	mf_vec_free(&flow.list);
	mf_snapshot_free(&memory);
	fake_target_deinit(&fake);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct query query;
	if (size < sizeof query)
		return 0;
	memcpy(&query, data, sizeof query);
	for (enum mf_line_style style = MF_LINES_UNSIGNED_LNOTAB; style <= MF_LINES_PYPY_LINETABLE; style++)
		REQUIRE(mf_line_at(style, data + sizeof query, size - sizeof query, query.first_line, query.position) >=
			0);
	decode(&query, data + sizeof query, size - sizeof query);
	return 0;
}
