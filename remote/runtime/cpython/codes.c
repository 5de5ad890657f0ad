#include "runtime/cpython/codes.h"

#include "runtime/cpython/cell_files.h"
#include "runtime/linetable.h"

#define MATCHES_TO_SETTLE 16
// Younger code, such as a module's body, may well be freed between the kernel's copy and our look at it.
#define AGE_TO_LEAVE_OUT (250 * MF_MILLISECOND)
// Code that was there so shortly before a copy, and has gone since, is taken to be the code in that copy.
#define LATELY (100 * MF_MILLISECOND)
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

struct mf_code_fields mf_code_fields(const struct mf_cpython_layout *layout)
{
	return (struct mf_code_fields){ { layout->code.name, layout->code.filename, layout->code.linetable,
					  layout->code.firstlineno } };
}

static uint64_t fingerprint(const struct mf_codes *codes, struct mf_snapshot *memory, uint64_t address)
{
	struct mf_code_fields fields = mf_code_fields(codes->layout);
	uint64_t key = address;
	MF_EACH_IN(offset, fields.offsets)
		key = mf_mix(key, mf_snapshot_word_or_zero(memory, address + *offset));
	return key;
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

static bool has_contents(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address)
{
	struct mf_code_header header;
	return read_header(codes, snapshot, address, &header) && read_texts(snapshot, &header, NULL);
}

bool mf_codes_copy(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address, bool *may_import)
{
	*may_import = false;
	if (snapshot->taken_at)
		return mf_snapshot_read(snapshot, address, NULL, codes->layout->object.size);
	const struct mf_code *known = mf_map_get(&codes->by_address, address);
	if (is_settled(known)) {
		*may_import = mf_import_has_name(known->import_part);
		return true;
	}
	struct mf_code_header header;
	if (!read_header(codes, snapshot, address, &header) || !read_texts(snapshot, &header, NULL))
		return false;
	struct mf_text name = header.texts[MF_CODE_NAME];
	*may_import =
		mf_text_is(snapshot, name, MF_IMPORT_FUNCTION) || mf_text_is(snapshot, name, MF_IMPORT_WAIT_FUNCTION);
	return true;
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
	*code = (struct mf_code){
		.header = header,
		.fingerprint = fingerprint(codes, snapshot, address),
		.loaded_at = mf_now(),
		.last_position = -1,
		.last_line = header.first_line,
	};
	if (read_texts(snapshot, &header, code->contents)) {
		code->function = pool_text(codes, code, MF_CODE_NAME);
		code->file = pool_text(codes, code, MF_CODE_FILE);
	}
	if (!code->function || !code->file || !mf_map_put(&codes->by_address, address, code)) {
		free(code);
		return NULL;
	}
	code->import_part = mf_import_part_of(code->function, code->file);
	code->may_be_cell = mf_may_be_cell(code->file);
	return code;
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
		codes->afterwards_at = mf_now();
		mf_snapshot_cache_forecast(&codes->afterwards, target, &codes->forecast);
	}
	return &codes->afterwards;
}

static void count_match(struct mf_codes *codes, struct mf_code *code, uint64_t time)
{
	code->matches += code->matches < MATCHES_TO_SETTLE;
	code->seen_at = MF_MAX(code->seen_at, time);
	// The plan knows an import by its function's name, which it therefore has to go on copying.
	if (is_settled(code) && !code->freed_by && time > code->loaded_at + AGE_TO_LEAVE_OUT &&
	    code->import_part != MF_IMPORT_ITSELF)
		mf_memo_add(codes->memo, code->fingerprint);
}

static enum mf_code_status distrust(struct mf_codes *codes, struct mf_code *code)
{
	code->address_was_reused = true;
	mf_memo_remove(codes->memo, code->fingerprint);
	return MF_CODE_REPLACED;
}

// `code` is what was known of the address, or NULL, and gets what `memory` has there.
static enum mf_code_status take_from(struct mf_codes *codes, struct mf_snapshot *memory, uint64_t address,
				     struct mf_code **code)
{
	struct mf_code *known = *code;
	if (known && is_unchanged(codes, memory, address, known)) {
		count_match(codes, known, memory->taken_at);
		return MF_CODE_OK;
	}
	size_t misses_before = memory->miss_count;
	*code = load(codes, memory, address);
	if (!*code)
		return memory->miss_count > misses_before ? MF_CODE_NOT_COPIED : MF_CODE_INVALID;
	if (known) {
		distrust(codes, known);
		(*code)->address_was_reused = true;
		free(known);
	}
	return MF_CODE_OK;
}

// A freed object keeps most of its header, but the allocator puts a link or 0 where the count of references was.
static bool is_still_there(struct mf_codes *codes, struct mf_snapshot *memory, uint64_t address, uint64_t copied)
{
	return fingerprint(codes, memory, address) == copied &&
	       (codes->layout->free_threaded || mf_snapshot_word_or_zero(memory, address) - 1 < UINT32_MAX);
}

// For contents that the kernel has left out, or that were paged out.
static enum mf_code_status take_from_present(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address,
					     struct mf_code **code)
{
	struct mf_code *known = *code;
	uint64_t copied = fingerprint(codes, snapshot, address);
	bool is_known = known && known->fingerprint == copied && !known->address_was_reused;
	if (is_known && snapshot->taken_at <= MF_MAX(known->seen_at, known->freed_by))
		return MF_CODE_OK;
	struct mf_snapshot *present = memory_afterwards(codes, snapshot->target);
	if (is_known && is_unchanged(codes, present, address, known)) {
		count_match(codes, known, codes->afterwards_at);
		return MF_CODE_OK;
	}
	mf_memo_remove(codes->memo, copied);
	bool is_there = is_still_there(codes, present, address, copied);
	if (is_known && !is_there && !known->freed_by && snapshot->taken_at < known->seen_at + LATELY) {
		known->freed_by = codes->afterwards_at;
		return MF_CODE_OK;
	}
	if (known && known->fingerprint == copied) {
		has_contents(codes, present, address); // pages them in for the next copy
		return distrust(codes, known);
	}
	return is_there ? take_from(codes, present, address, code) : MF_CODE_REPLACED;
}

static enum mf_code_status take_from_kernels_copy(struct mf_codes *codes, struct mf_snapshot *snapshot,
						  uint64_t address, struct mf_code **code)
{
	uint64_t type = mf_snapshot_word_or_zero(snapshot, address + codes->layout->object.type);
	if (!codes->code_type &&
	    mf_heap_type_is_named((struct mf_heap){ codes->layout, memory_afterwards(codes, snapshot->target), 0 },
				  type, "code"))
		codes->code_type = type;
	if (!type || type != codes->code_type)
		return MF_CODE_INVALID;
	size_t misses = snapshot->miss_count;
	bool is_whole = has_contents(codes, snapshot, address);
	mf_snapshot_forget_misses(snapshot, misses);
	return (is_whole ? take_from : take_from_present)(codes, snapshot, address, code);
}

enum mf_code_status mf_codes_get(struct mf_codes *codes, struct mf_snapshot *snapshot, uint64_t address,
				 struct mf_code **ret)
{
	*ret = mf_map_get(&codes->by_address, address);
	if (*ret && (*ret)->checked_in == codes->generation)
		return MF_CODE_OK;

	enum mf_code_status status = MF_CODE_OK;
	if (snapshot->taken_at)
		status = take_from_kernels_copy(codes, snapshot, address, ret);
	else if (mf_snapshot_reads_through(snapshot) || !is_settled(*ret))
		status = take_from(codes, snapshot, address, ret);
	else if (!is_unchanged(codes, memory_afterwards(codes, snapshot->target), address, *ret))
		status = distrust(codes, *ret);
	if (status == MF_CODE_OK)
		(*ret)->checked_in = codes->generation;
	return status;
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
