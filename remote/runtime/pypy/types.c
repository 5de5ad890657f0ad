#include "runtime/pypy/types.h"

#include <zlib.h>

#define ZLIB_MAGIC 0xda78
#define ZLIB_MAGIC_MASK 0xffff
#define MIN_COMPRESSED_SIZE MF_KIB
#define MAX_TEXT_SIZE (16 * MF_MIB)
#define FIRST_LINE "member0"
#define MAX_TYPES 65536
#define CHECKED_RECORDS 40

// A record starts with its line's number. In a class's record, the range of its subclasses' numbers follows.
enum { RECORD_SIZE = 16, RECORD_POINTERS = 24, CLASS_NUMBER = 32, CLASS_LAST_NUMBER = 40 };
#define LINE_NUMBER_MASK 0xffff

#define STRUCT_PREFIX "GcStruct "

static const struct {
	const char *name;
	bool with_subclasses;
} structs[MF_PYPY_KINDS] = {
	[MF_PYPY_STRING] = { "rpy_string", false },
	[MF_PYPY_LIST] = { "list", false },
	[MF_PYPY_FRAME] = { "PyFrame", true },
	[MF_PYPY_CODE] = { "PyCode", true },
	[MF_PYPY_CODE_LIST] = { "WeakCodeObjectList", false },
	[MF_PYPY_CONTEXT] = { "ExecutionContext", true },
	[MF_PYPY_VIRTUAL_REF] = { "JitVirtualRef", false },
	[MF_PYPY_JITFRAME] = { "JITFRAME", false },
	[MF_PYPY_FIELD_DESCR] = { "FieldDescr", false },
	[MF_PYPY_NUMBERING] = { "Numbering", false },
	[MF_PYPY_GUARD] = { "ResumeGuardDescr", true },
	[MF_PYPY_CALL_GUARD] = { "ResumeGuardForcedDescr", false },
	[MF_PYPY_COPIED_GUARD] = { "ResumeGuardCopiedDescr", true },
};

// Gives the address of the compressed text, which starts with its size.
static uint64_t inflate_text(struct mf_pypy_segment *segment, char *text)
{
	for (uint64_t at = 0; mf_pypy_segment_find(segment, ZLIB_MAGIC, ZLIB_MAGIC_MASK, &at);) {
		uint64_t size = mf_pypy_segment_word(segment, at - MF_WORD);
		const unsigned char *compressed =
			size >= MIN_COMPRESSED_SIZE ? mf_pypy_segment_at(segment, at, size) : NULL;
		uLongf length = MAX_TEXT_SIZE - 1;
		if (!compressed || !MF_ALLOCATING(uncompress((unsigned char *)text, &length, compressed, size) == Z_OK))
			continue;
		text[length] = '\0';
		if (mf_starts_with(text, FIRST_LINE))
			return at - MF_WORD;
	}
	return 0;
}

struct ids {
	const unsigned char *items;
	size_t count;
};

static uint32_t id_of_line(struct ids ids, size_t line)
{
	return (uint32_t)mf_load_int32(ids.items + line * sizeof(uint32_t));
}

static struct ids find_ids(struct mf_pypy_segment *segment, uint64_t compressed)
{
	for (uint64_t at = 0; mf_pypy_segment_find(segment, compressed, UINT64_MAX, &at);) {
		uint64_t array = mf_pypy_segment_word(segment, at - MF_WORD);
		struct ids ids = { .count = mf_pypy_segment_word(segment, array) };
		if (ids.count >= CHECKED_RECORDS && ids.count <= MAX_TYPES &&
		    (ids.items = mf_pypy_segment_at(segment, array + MF_WORD, ids.count * sizeof(uint32_t))))
			return ids;
	}
	return (struct ids){ 0 };
}

static bool is_table(const struct mf_pypy_segment *segment, struct ids ids, uint64_t table)
{
	for (size_t line = 2; line < CHECKED_RECORDS; line++) {
		const unsigned char *record = mf_pypy_segment_at(segment, table + id_of_line(ids, line), MF_WORD);
		if (id_of_line(ids, line) && (!record || (mf_load_word(record) & LINE_NUMBER_MASK) != line))
			return false;
	}
	return true;
}

static uint64_t find_table(const struct mf_pypy_segment *segment, struct ids ids)
{
	for (uint64_t at = 0; mf_pypy_segment_find(segment, 1, LINE_NUMBER_MASK, &at);)
		if (is_table(segment, ids, at - id_of_line(ids, 1)))
			return at - id_of_line(ids, 1);
	return 0;
}

// "GcStruct a.b.Name { super, field }", or "GcArray of SHORT".
static enum mf_pypy_kind kind_by_name(const char *text)
{
	if (mf_starts_with(text, "GcArray of *"))
		return MF_PYPY_POINTER_ARRAY;
	if (mf_starts_with(text, "GcArray of SHORT"))
		return MF_PYPY_SHORT_ARRAY;
	if (mf_starts_with(text, "GcArray of USHORT"))
		return MF_PYPY_USHORT_ARRAY;
	if (!mf_starts_with(text, STRUCT_PREFIX))
		return MF_PYPY_OTHER;
	const char *name = text + strlen(STRUCT_PREFIX);
	const char *end = name + strcspn(name, " ");
	const char *dot = memrchr(name, '.', (size_t)(end - name));
	name = dot ? dot + 1 : name;
	size_t length = (size_t)(end - name);
	for (enum mf_pypy_kind kind = 0; kind < MF_PYPY_KINDS; kind++)
		if (structs[kind].name && strncmp(structs[kind].name, name, length) == 0 && !structs[kind].name[length])
			return kind;
	return MF_PYPY_OTHER;
}

static struct mf_pypy_type read_type(struct mf_pypy_segment *segment, uint64_t table, uint32_t id, const char *line)
{
	line += strcspn(line, " ");
	struct mf_pypy_type type = { .id = id, .text = line + strspn(line, " ") };
	type.kind = (uint8_t)kind_by_name(type.text);
	type.size = (uint32_t)mf_pypy_segment_word(segment, table + id + RECORD_SIZE);
	uint64_t offsets = mf_pypy_segment_word(segment, table + id + RECORD_POINTERS);
	uint64_t count = mf_pypy_segment_word(segment, offsets);
	for (; type.pointer_count < MF_MIN(count, MF_PYPY_MAX_POINTERS); type.pointer_count++)
		type.pointers[type.pointer_count] =
			(uint16_t)mf_pypy_segment_word(segment, offsets + MF_WORD + type.pointer_count * MF_WORD);
	return type;
}

static void mark_subclasses(struct mf_pypy_types *types, struct mf_pypy_segment *segment, uint64_t table,
			    enum mf_pypy_kind kind)
{
	uint64_t base = table + types->of_kind[kind]->id;
	struct mf_span numbers = { mf_pypy_segment_word(segment, base + CLASS_NUMBER),
				   mf_pypy_segment_word(segment, base + CLASS_LAST_NUMBER) };
	MF_EACH(type, &types->all)
		if (type->kind == MF_PYPY_OTHER &&
		    mf_span_holds(numbers, mf_pypy_segment_word(segment, table + type->id + CLASS_NUMBER)) &&
		    strstr(type->text, "{ super"))
			type->kind = (uint8_t)kind;
}

const char *mf_pypy_types_load(struct mf_pypy_types *types, struct mf_pypy_segment *segment)
{
	*types = (struct mf_pypy_types){ .text = mf_malloc(MAX_TEXT_SIZE) };
	uint64_t compressed = types->text ? inflate_text(segment, types->text) : 0;
	if (!compressed)
		return "the names of its types";
	struct ids ids = find_ids(segment, compressed);
	uint64_t table = ids.count ? find_table(segment, ids) : 0;
	if (!table || !mf_vec_reserve(&types->all, ids.count))
		return "the table of its types";

	char *rest = types->text;
	for (size_t line = 0; line < ids.count && rest; line++) {
		const char *text = strsep(&rest, "\n");
		if (!id_of_line(ids, line))
			continue;
		struct mf_pypy_type *type = &types->all.items[types->all.count++];
		*type = read_type(segment, table, id_of_line(ids, line), text);
		types->of_kind[type->kind] = type;
		if (!mf_map_put(&types->by_id, type->id, type))
			return "the table of its types";
	}
	for (enum mf_pypy_kind kind = 0; kind < MF_PYPY_KINDS; kind++) {
		if (structs[kind].name && !types->of_kind[kind])
			return structs[kind].name;
		if (structs[kind].with_subclasses)
			mark_subclasses(types, segment, table, kind);
	}
	return NULL;
}

void mf_pypy_types_free(struct mf_pypy_types *types)
{
	mf_map_free(&types->by_id, NULL);
	mf_vec_free(&types->all);
	free(types->text);
}

uint32_t mf_pypy_tail_offset(const struct mf_pypy_type *type, const char *field)
{
	const char *at = strchr(type->text, '{');
	while (at && (at = strstr(at + 1, field)) && (at[-1] != ' ' || !strchr(" ,", at[strlen(field)])))
		;
	uint32_t size = 0;
	for (; at; at = strchr(at + 1, ','))
		size += MF_WORD;
	return size && size < type->size ? type->size - size : 0;
}
