#include "runtime/hotspot/code_cache.h"

// There are fewer than 300.
#define MAX_CODELETS 4096
#define MAX_SEGMENT_SHIFT 16
// A segment's byte in the map says how far back to go towards the first segment of its block.
#define FREE_SEGMENT 0xff
#define MAX_HOPS 65536

static void add_heap(struct mf_jvm_reader *reader, uint64_t heap, struct mf_code_cache *cache)
{
	uint64_t memory = heap + mf_jvm_value(reader, MF_JVM_HEAP_MEMORY);
	uint64_t shift = mf_jvm_get(reader, heap, MF_JVM_HEAP_SEGMENT_SHIFT);
	reader->failed |= shift > MAX_SEGMENT_SHIFT;
	cache->heaps.items[cache->heaps.count++] = (struct mf_jvm_heap){
		{ mf_jvm_get(reader, memory, MF_JVM_SPACE_START), mf_jvm_get(reader, memory, MF_JVM_SPACE_LIMIT) },
		mf_jvm_get(reader, heap + mf_jvm_value(reader, MF_JVM_HEAP_SEGMENT_MAP), MF_JVM_SPACE_START),
		(unsigned)shift,
	};
}

static void read_heaps(struct mf_jvm_reader *reader, struct mf_code_cache *cache)
{
	if (mf_jvm_has(reader, MF_JVM_ONLY_HEAP)) {
		add_heap(reader, mf_jvm_get(reader, 0, MF_JVM_ONLY_HEAP), cache);
		return;
	}
	uint64_t array = mf_jvm_get(reader, 0, MF_JVM_HEAPS);
	uint64_t count = mf_jvm_get(reader, array, MF_JVM_ARRAY_LENGTH);
	uint64_t items = mf_jvm_get(reader, array, MF_JVM_ARRAY_ITEMS);
	for (size_t i = 0; i < MF_MIN(count, MF_JVM_MAX_HEAPS); i++)
		add_heap(reader, mf_jvm_word(reader, items + i * MF_WORD), cache);
}

static enum mf_codelet_kind kind_of(const char *description)
{
	if (strstr(description, "method entry point"))
		return MF_CODELET_METHOD_ENTRY;
	if (strstr(description, "return entry points"))
		return MF_CODELET_RETURN;
	return strcmp(description, "deoptimization entry points") == 0 ? MF_CODELET_DEOPTIMISED : MF_CODELET_OTHER;
}

// False if the JVM has yet to make the last codelet, which is that for deoptimised frames.
static bool read_codelets(struct mf_jvm_reader *reader, struct mf_code_cache *cache)
{
	uint64_t queue = mf_jvm_get(reader, 0, MF_JVM_INTERPRETER);
	uint64_t at = mf_jvm_get(reader, queue, MF_JVM_QUEUE_START);
	cache->interpreter = (struct mf_span){ at, at + mf_jvm_get(reader, queue, MF_JVM_QUEUE_SIZE) };
	bool is_whole = false;
	for (size_t i = 0; i < MAX_CODELETS && mf_span_holds(cache->interpreter, at) && !reader->failed; i++) {
		char description[MF_JVM_TEXT_SIZE];
		mf_jvm_text(reader, mf_jvm_get(reader, at, MF_JVM_CODELET_TEXT), description);
		struct mf_codelet codelet = { { at, at + mf_jvm_get(reader, at, MF_JVM_CODELET_SIZE) },
					      kind_of(description) };
		if (codelet.span.end <= at ||
		    (codelet.kind != MF_CODELET_OTHER && !mf_vec_push(&cache->codelets, codelet)))
			return false;
		is_whole |= codelet.kind == MF_CODELET_DEOPTIMISED;
		at = codelet.span.end;
	}
	return is_whole;
}

bool mf_code_cache_read(struct mf_jvm_reader *reader, struct mf_code_cache *ret)
{
	*ret = (struct mf_code_cache){ .call_stub_return = mf_jvm_get(reader, 0, MF_JVM_CALL_STUB_RETURN) };
	read_heaps(reader, ret);
	return read_codelets(reader, ret) && !reader->failed && mf_code_cache_heap(ret, ret->call_stub_return);
}

void mf_code_cache_free(struct mf_code_cache *cache)
{
	mf_vec_free(&cache->codelets);
}

const struct mf_jvm_heap *mf_code_cache_heap(const struct mf_code_cache *cache, uint64_t address)
{
	for (size_t i = 0; i < cache->heaps.count; i++)
		if (mf_span_holds(cache->heaps.items[i].span, address))
			return &cache->heaps.items[i];
	return NULL;
}

enum mf_codelet_kind mf_codelet_kind(const struct mf_code_cache *cache, uint64_t address)
{
	const struct mf_codelet *codelet = mf_span_find(&cache->codelets, address);
	return codelet ? codelet->kind : MF_CODELET_OTHER;
}

uint64_t mf_jvm_heap_find_blob(const struct mf_jvm_heap *heap, struct mf_jvm_reader *reader, uint64_t address)
{
	uint64_t segment = (address - heap->span.start) >> heap->segment_shift;
	for (size_t hops = 0; hops < MAX_HOPS; hops++) {
		uint8_t hop;
		if (!mf_snapshot_read(reader->memory, heap->segment_map + segment, &hop, sizeof hop) ||
		    hop == FREE_SEGMENT || hop > segment)
			break;
		if (!hop)
			return heap->span.start + (segment << heap->segment_shift) +
			       mf_jvm_value(reader, MF_JVM_SIZE_OF_BLOCK);
		segment -= hop;
	}
	return 0;
}
