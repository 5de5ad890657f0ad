#include "runtime/pypy/codes.h"

#define MAX_NAME_LENGTH 4096
enum { WEAKREF_OBJECT = 8 };

static struct mf_pypy_array string_field(struct mf_pypy_heap *heap, uint64_t object, enum mf_pypy_field field)
{
	return mf_pypy_items(
		heap, mf_pypy_expect(heap, mf_pypy_ref(heap, mf_pypy_field(heap, object, field)), MF_PYPY_STRING));
}

static const char *pool_field(struct mf_pypy_codes *codes, struct mf_pypy_heap *heap, uint64_t object,
			      enum mf_pypy_field field)
{
	char text[MAX_NAME_LENGTH];
	struct mf_pypy_array bytes = string_field(heap, object, field);
	size_t length = MF_MIN(bytes.count, sizeof text);
	return !heap->failed && mf_snapshot_read(heap->memory, bytes.items, text, length) ?
		       mf_pool_bytes(codes->strings, text, length) :
		       NULL;
}

static struct mf_pypy_code *load(struct mf_pypy_codes *codes, struct mf_pypy_heap *heap, uint64_t object, uint64_t id)
{
	enum mf_pypy_field lines =
		mf_pypy_has_field(heap, MF_PYPY_CODE_LINETABLE) ? MF_PYPY_CODE_LINETABLE : MF_PYPY_CODE_LNOTAB;
	enum mf_pypy_field name =
		mf_pypy_has_field(heap, MF_PYPY_CODE_QUALIFIED_NAME) ? MF_PYPY_CODE_QUALIFIED_NAME : MF_PYPY_CODE_NAME;
	struct mf_pypy_array table =
		mf_pypy_has_field(heap, lines) ? string_field(heap, object, lines) : (struct mf_pypy_array){ 0 };
	codes->learned++;
	struct mf_pypy_code *code = mf_malloc(sizeof *code + table.count);
	if (!code)
		return NULL;
	*code = (struct mf_pypy_code){
		.id = id,
		.function = pool_field(codes, heap, object, name),
		.file = pool_field(codes, heap, object, MF_PYPY_CODE_FILE),
		.hidden = mf_pypy_flag(heap, object, MF_PYPY_CODE_HIDDEN),
		.first_line = (int)mf_pypy_word(heap, mf_pypy_field(heap, object, MF_PYPY_CODE_FIRST_LINE)),
		.last_position = MF_PYPY_NO_POSITION,
		// An empty table of the newer kind gives no lines at all, as befits a table that was not found.
		.line_style = mf_pypy_has_field(heap, MF_PYPY_CODE_LNOTAB) && lines == MF_PYPY_CODE_LNOTAB ?
				      MF_LINES_LNOTAB :
				      MF_LINES_PYPY_LINETABLE,
		.table_size = table.count,
	};
	if (!heap->failed && code->function && code->file &&
	    mf_snapshot_read(heap->memory, table.items, code->table, table.count) &&
	    mf_map_put(&codes->by_id, id, code))
		return code;
	free(code);
	return NULL;
}

struct mf_pypy_code *mf_pypy_code_at(struct mf_pypy_codes *codes, struct mf_pypy_heap *heap, uint64_t object)
{
	uint64_t id =
		mf_pypy_word(heap, mf_pypy_field(heap, mf_pypy_expect(heap, object, MF_PYPY_CODE), MF_PYPY_CODE_ID));
	if (!id && mf_span_holds(heap->description->data, object))
		id = object;
	struct mf_pypy_code *code = mf_map_get(&codes->by_id, id);
	if (!code && id && !heap->failed)
		code = load(codes, heap, object, id);
	heap->failed |= !code;
	return code;
}

struct mf_pypy_code *mf_pypy_code_with_id(struct mf_pypy_codes *codes, struct mf_pypy_heap *heap, uint64_t id)
{
	struct mf_pypy_code *code = mf_map_get(&codes->by_id, id);
	if (code || !id)
		return code;
	// What the search passes over does not matter, so its reads are not recorded for the second reading.
	struct mf_pypy_heap search = { heap->description, heap->memory, NULL, false };
	struct mf_pypy_array handles = mf_pypy_items(&search, mf_pypy_ref(&search, heap->description->code_handles));
	// The program's own code was made last.
	for (int64_t i = (int64_t)handles.count; i-- > 0;) {
		uint64_t weakref = mf_pypy_item(&search, handles, i);
		uint64_t object = weakref ? mf_pypy_ref(&search, weakref + WEAKREF_OBJECT) : 0;
		if (object && mf_pypy_word(&search, mf_pypy_field(heap, object, MF_PYPY_CODE_ID)) == id) {
			struct mf_pypy_heap found = { heap->description, heap->memory, heap->reads, false };
			return mf_pypy_code_at(codes, &found, object);
		}
	}
	return NULL;
}

int mf_pypy_code_line(struct mf_pypy_code *code, int64_t position)
{
	if (position == MF_PYPY_NO_POSITION)
		return 0;
	// Outer frames stay where they are from one sample to the next.
	if (position != code->last_position) {
		code->last_position = position;
		code->last_line =
			mf_line_at(code->line_style, code->table, code->table_size, code->first_line, position);
	}
	return code->last_line;
}

void mf_pypy_codes_forget(struct mf_pypy_codes *codes)
{
	mf_map_free(&codes->by_id, free);
}
