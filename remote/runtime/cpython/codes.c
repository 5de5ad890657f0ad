#include "runtime/cpython/codes.h"

#include "runtime/linetable.h"

#define MATCHES_TO_SETTLE 16
// A program that keeps making code must not make us grow with it.
#define MAX_REMEMBERED_CODES 100000

// The type is known by its name, as a stripped executable may export no PyCode_Type.
static bool is_code_object(struct mf_codes *codes, struct mf_heap heap, uint64_t address)
{
	uint64_t type = mf_heap_word(heap, address + heap.layout->object.type);
	if (!codes->code_type && mf_heap_type_is_named(heap, type, "code"))
		codes->code_type = type;
	return type && type == codes->code_type;
}

static bool read_header(struct mf_codes *codes, struct mf_snapshot *memory, uint64_t address,
			struct mf_code_header *ret)
{
	const struct mf_cpython_layout *layout = codes->layout;
	struct mf_heap heap = { layout, memory, 0 };
	*ret = (struct mf_code_header){ 0 };
	return is_code_object(codes, heap, address) &&
	       mf_snapshot_read(memory, address + layout->code.firstlineno, &ret->first_line, sizeof ret->first_line) &&
	       (!layout->code.firsttraceable || mf_snapshot_read(memory, address + layout->code.firsttraceable,
								 &ret->first_traceable, sizeof ret->first_traceable)) &&
	       mf_heap_locate_string(heap, mf_heap_word(heap, address + layout->code.name),
				     &ret->texts[MF_CODE_NAME]) &&
	       mf_heap_locate_string(heap, mf_heap_word(heap, address + layout->code.filename),
				     &ret->texts[MF_CODE_FILE]) &&
	       mf_heap_locate_bytes(heap, mf_heap_word(heap, address + layout->code.linetable),
				    &ret->texts[MF_CODE_LINES]);
}

static size_t text_offset(const struct mf_code_header *header, int text)
{
	size_t offset = 0;
	for (int i = 0; i < text; i++)
		offset += header->texts[i].size;
	return offset;
}

// `contents` may be NULL.
static bool read_texts(struct mf_snapshot *memory, const struct mf_code_header *header, unsigned char *contents)
{
	for (int i = 0; i < MF_CODE_TEXTS; i++)
		if (!mf_snapshot_read(memory, header->texts[i].address,
				      contents ? contents + text_offset(header, i) : NULL, header->texts[i].size))
			return false;
	return true;
}

static bool is_settled(const struct mf_code *code)
{
	return code && !code->address_was_reused && code->matches >= MATCHES_TO_SETTLE;
}

bool mf_codes_copy(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address)
{
	struct mf_code_header header;
	return is_settled(mf_map_get(&codes->by_address, address)) ||
	       (read_header(codes, snapshot, address, &header) && read_texts(snapshot, &header, NULL));
}

static bool is_unchanged(struct mf_codes *codes, struct mf_snapshot *memory, uint64_t address,
			 const struct mf_code *code)
{
	struct mf_code_header header;
	if (!read_header(codes, memory, address, &header) || memcmp(&header, &code->header, sizeof header) != 0)
		return false;
	for (int i = 0; i < MF_CODE_TEXTS; i++)
		if (!mf_snapshot_equals(memory, header.texts[i].address, code->contents + text_offset(&header, i),
					header.texts[i].size))
			return false;
	return true;
}

static const char *pool_text(struct mf_codes *codes, const struct mf_code *code, int text)
{
	char *utf8 = mf_text_to_utf8(code->header.texts[text], code->contents + text_offset(&code->header, text));
	const char *pooled = utf8 ? mf_pool_string(codes->strings, utf8) : NULL;
	free(utf8);
	return pooled;
}

static struct mf_code *load(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address)
{
	struct mf_code_header header;
	if (!read_header(codes, snapshot, address, &header))
		return NULL;
	struct mf_code *code = mf_malloc(sizeof *code + text_offset(&header, MF_CODE_TEXTS));
	if (!code)
		return NULL;
	*code = (struct mf_code){ .header = header, .last_position = -1, .last_line = header.first_line };
	if (read_texts(snapshot, &header, code->contents)) {
		code->function = pool_text(codes, code, MF_CODE_NAME);
		code->file = pool_text(codes, code, MF_CODE_FILE);
	}
	if (code->function && code->file && mf_map_put(&codes->by_address, address, code))
		return code;
	free(code);
	return NULL;
}

void mf_codes_begin_generation(struct mf_codes *codes)
{
	codes->generation++;
	if (mf_snapshot_reads_through(&codes->afterwards))
		mf_snapshot_update_forecast(&codes->afterwards, &codes->forecast);
	mf_snapshot_close(&codes->afterwards);
	if (codes->by_address.count > MAX_REMEMBERED_CODES)
		mf_map_clear(&codes->by_address, free);
}

static struct mf_snapshot *memory_afterwards(struct mf_codes *codes, struct mf_target *target)
{
	if (!mf_snapshot_reads_through(&codes->afterwards)) {
		mf_snapshot_cache_forecast(&codes->afterwards, target, &codes->forecast);
	}
	return &codes->afterwards;
}

enum mf_code_status mf_codes_get(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address,
				 struct mf_code **ret)
{
	struct mf_code *known = mf_map_get(&codes->by_address, address);
	*ret = known;
	if (known && known->checked_in == codes->generation)
		return MF_CODE_OK;

	bool was_copied = mf_snapshot_reads_through(snapshot) || !is_settled(known);
	if (known &&
	    is_unchanged(codes, was_copied ? snapshot : memory_afterwards(codes, snapshot->target), address, known)) {
		known->matches += known->matches < MATCHES_TO_SETTLE;
	} else if (known && !was_copied) {
		known->address_was_reused = true;
		return MF_CODE_REPLACED;
	} else {
		size_t misses_before = snapshot->miss_count;
		*ret = load(codes, snapshot, address);
		if (!*ret)
			return snapshot->miss_count > misses_before ? MF_CODE_NOT_COPIED : MF_CODE_INVALID;
		(*ret)->address_was_reused = known != NULL;
		free(known);
	}
	(*ret)->checked_in = codes->generation;
	return MF_CODE_OK;
}

int mf_code_line(const struct mf_codes *codes, struct mf_code *code, int64_t position)
{
	// Outer frames stay where they are from one sample to the next.
	if (position != code->last_position) {
		code->last_position = position;
		code->last_line = mf_line_at(codes->layout->line_style,
					     code->contents + text_offset(&code->header, MF_CODE_LINES),
					     code->header.texts[MF_CODE_LINES].size, code->header.first_line, position);
	}
	return code->last_line;
}

void mf_codes_free(struct mf_codes *codes)
{
	mf_map_free(&codes->by_address, free);
	mf_snapshot_free(&codes->afterwards);
	mf_vec_free(&codes->forecast.pages);
}
